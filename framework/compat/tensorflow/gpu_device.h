// An Eigen::GpuDevice on the stream of one call. Empty unless Eigen is set up for a GPU.

#ifndef OPFORGE_COMPAT_GPU_DEVICE_H_
#define OPFORGE_COMPAT_GPU_DEVICE_H_

#include <deque>

#include "opforge/compat/eigen.h"

namespace opforge::compat {

class GpuDeviceHolder;

#ifdef EIGEN_USE_GPU

// What Eigen allocates is the call's temporary memory, and is freed when the call ends.
class GpuDeviceHolder final : Eigen::StreamInterface {
 public:
  explicit GpuDeviceHolder(OpKernelContext* context)
      : context_(context),
        stream_(static_cast<cudaStream_t>(context->stream())),
        gpu_(&stream_),
        device_(this) {}

  const Eigen::GpuDevice& operator*() const { return device_; }

 private:
  const cudaStream_t& stream() const override { return stream_; }
  const cudaDeviceProp& deviceProperties() const override { return gpu_.deviceProperties(); }

  void* allocate(size_t bytes) const override {
    Tensor& memory = temporaries_.emplace_back();
    detail::ThrowIfFailed(context_->allocate_temp(DT_UINT8, {bytes}, &memory).Release());
    return memory.data();
  }
  void deallocate(void* /*memory*/) const override {}

  void* scratchpad() const override {
    if (scratchpad_ == nullptr) scratchpad_ = allocate(Eigen::kGpuScratchSize);
    return scratchpad_;
  }
  unsigned* semaphore() const override {
    if (semaphore_ == nullptr) {
      semaphore_ = static_cast<unsigned*>(allocate(sizeof(unsigned)));
      device_.memset(semaphore_, 0, sizeof(unsigned));
    }
    return semaphore_;
  }

  OpKernelContext* context_;
  cudaStream_t stream_;
  Eigen::GpuStreamDevice gpu_;
  Eigen::GpuDevice device_;
  mutable std::deque<Tensor> temporaries_;
  mutable void* scratchpad_ = nullptr;
  mutable unsigned* semaphore_ = nullptr;
};

#endif  // EIGEN_USE_GPU

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_GPU_DEVICE_H_
