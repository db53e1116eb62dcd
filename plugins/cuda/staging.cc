#include "plugins/cuda/staging.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "plugins/cuda/check.h"

namespace opforge::cuda {

// A block that the GPU has finished with, for one piece of a copy.
class Staging::Lease {
 public:
  explicit Lease(Staging* staging) : staging_(*staging) {
    const std::lock_guard lock(staging_.mutex_);
    std::list<Block>& spare = staging_.spare_;
    if (spare.empty() || (spare.size() < kMostSpare && IsBusy(spare.front()))) {
      spare.emplace_front();
    }
    held_.splice(held_.end(), spare, spare.begin());
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    const std::lock_guard lock(staging_.mutex_);
    staging_.spare_.splice(staging_.spare_.end(), held_);
  }

  // Waits until the GPU has done the last copy that was queued for the block.
  void* Ready() {
    Block& block = held_.front();
    if (block.last_use == nullptr) {
      OPFORGE_CUDA_CALL(cudaEventCreateWithFlags, &block.last_use, cudaEventDisableTiming);
    }
    if (block.memory == nullptr) OPFORGE_CUDA_CALL(cudaMallocHost, &block.memory, kBlockBytes);
    OPFORGE_CUDA_CALL(cudaEventSynchronize, block.last_use);
    return block.memory;
  }

  void Queue(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    OPFORGE_CUDA_CALL(cudaMemcpyAsync, to, from, bytes, kind, stream);
    OPFORGE_CUDA_CALL(cudaEventRecord, held_.front().last_use, stream);
  }

 private:
  static constexpr size_t kMostSpare = 16;

  // A failure counts as done here, and Ready reports it.
  static bool IsBusy(const Block& block) {
    if (block.last_use == nullptr) return false;
    const cudaError_t result = cudaEventQuery(block.last_use);
    static_cast<void>(cudaGetLastError());
    return result == cudaErrorNotReady;
  }

  Staging& staging_;
  std::list<Block> held_;
};

void Staging::CopyToDevice(cudaStream_t stream, char* to, const char* from, size_t bytes) {
  for (size_t done = 0; done < bytes; done += kBlockBytes) {
    const size_t size = std::min(kBlockBytes, bytes - done);
    Lease lease(this);
    lease.Queue(to + done, std::memcpy(lease.Ready(), from + done, size), size,
                cudaMemcpyHostToDevice, stream);
  }
}

void Staging::CopyToHost(cudaStream_t stream, char* to, const char* from, size_t bytes) {
  const size_t pieces = (bytes + kBlockBytes - 1) / kBlockBytes;
  const auto size_of = [&](size_t i) { return std::min(kBlockBytes, bytes - i * kBlockBytes); };
  std::optional<Lease> leases[2];
  for (size_t i = 0; i <= pieces; ++i) {
    if (i < pieces) {
      Lease& lease = leases[i % 2].emplace(this);
      lease.Queue(lease.Ready(), from + i * kBlockBytes, size_of(i), cudaMemcpyDeviceToHost,
                  stream);
    }
    if (i > 0)
      std::memcpy(to + (i - 1) * kBlockBytes, leases[(i - 1) % 2]->Ready(), size_of(i - 1));
  }
}

}  // namespace opforge::cuda
