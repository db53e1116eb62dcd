// Staging: copies between a GPU and ordinary memory, by way of pinned blocks.
//
// CUDA copies asynchronously only from pinned memory, and pinning costs far more than copying does.
// So a few pinned blocks are kept, and a large copy goes through them in pieces: the CPU fills or
// empties one while the GPU works on another.

#ifndef OPFORGE_PLUGINS_CUDA_STAGING_H_
#define OPFORGE_PLUGINS_CUDA_STAGING_H_

#include <cuda_runtime.h>

#include <cstddef>
#include <list>
#include <mutex>

namespace opforge::cuda {

// For one GPU, which must be the current device. Safe to use from many threads. A failure is
// thrown.
class Staging {
 public:
  static constexpr size_t kBlockBytes = size_t{2} << 20;

  // Has read `from` when it returns, but the GPU may not have the bytes yet.
  void CopyToDevice(cudaStream_t stream, char* to, const char* from, size_t bytes);
  // Has written `to` when it returns.
  void CopyToHost(cudaStream_t stream, char* to, const char* from, size_t bytes);

 private:
  struct Block {
    void* memory = nullptr;
    cudaEvent_t last_use = nullptr;
  };
  class Lease;

  std::mutex mutex_;
  std::list<Block> spare_;  // The one that was used longest ago comes first.
};

}  // namespace opforge::cuda

#endif  // OPFORGE_PLUGINS_CUDA_STAGING_H_
