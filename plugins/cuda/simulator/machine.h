// Machine: two simulated GPUs, whose streams run on threads of their own and fall behind at random.

#ifndef OPFORGE_PLUGINS_CUDA_SIMULATOR_MACHINE_H_
#define OPFORGE_PLUGINS_CUDA_SIMULATOR_MACHINE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "cuda.h"
#include "cuda_runtime.h"
#include "plugins/cuda/simulator/memory.h"

struct CUctx_st {
  std::atomic<bool> is_made = false;
};

namespace opforge::simulator {

// Never destroyed. Where CUDA would be left unusable by a bad address, this reports it once.
class Stream final : public CUstream_st {
 public:
  explicit Stream(int device);

  int device() const { return device_; }

  cudaError_t Queue(std::function<void()> work) override;
  cudaError_t Synchronize() override;
  cudaError_t Copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) override;
  void* Reach(const void* address, size_t bytes) override;

  // A point in the stream is the amount of work that had been queued by then.
  uint64_t End();
  bool HasReached(uint64_t point);
  void WaitUntil(uint64_t point);

 private:
  [[noreturn]] void Run();

  const int device_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  uint64_t queued_ = 0;
  uint64_t done_ = 0;
  cudaError_t failure_ = cudaSuccess;
};

struct Machine {
  static constexpr int kDevices = 2;

  static Machine& Get();
  static CUcontext& CurrentContext();  // The calling thread's, which at first is null.
  static int CurrentDevice();

  Memory memory[kDevices];
  CUctx_st contexts[kDevices];

  std::mutex mutex;  // For these three.
  std::vector<Stream*> streams;
  std::set<void*> pinned;
  bool has_peer_access[kDevices] = {};

  std::atomic<int64_t> copies_to_device = 0;
  std::atomic<int64_t> copies_to_host = 0;
  std::atomic<int64_t> copies_between_devices = 0;
  std::atomic<int64_t> allocations = 0;
};

}  // namespace opforge::simulator

#endif  // OPFORGE_PLUGINS_CUDA_SIMULATOR_MACHINE_H_
