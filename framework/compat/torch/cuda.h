// at::cuda and c10::cuda. The current stream is the stream of the op's caller.

#ifndef OPFORGE_COMPAT_TORCH_CUDA_H_
#define OPFORGE_COMPAT_TORCH_CUDA_H_

#include "opforge/compat/torch/gpu.h"
#include "opforge/compat/torch/options.h"

namespace at::cuda {
using CUDAGuard = IdleGuard;
using OptionalCUDAGuard = IdleGuard;
}  // namespace at::cuda

// CPU sources include CUDA's headers too, and get an empty file if the build has no CUDA source.
#include <cuda_runtime.h>
#ifdef CUDART_VERSION

#define C10_CUDA_CHECK(call)                                                                  \
  do {                                                                                        \
    const cudaError_t cuda_result = (call);                                                   \
    TORCH_CHECK(cuda_result == cudaSuccess, "CUDA error: ", cudaGetErrorString(cuda_result)); \
  } while (false)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define STD_CUDA_CHECK C10_CUDA_CHECK
#define THCudaCheck C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define STD_CUDA_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK

namespace at::cuda {

inline DeviceIndex current_device() {
  int index = 0;
  C10_CUDA_CHECK(cudaGetDevice(&index));
  return static_cast<DeviceIndex>(index);
}

inline cudaError_t MaybeSetDevice(DeviceIndex index) { return cudaSetDevice(index); }
inline void set_device(DeviceIndex index) { C10_CUDA_CHECK(cudaSetDevice(index)); }

class CUDAStream {
 public:
  explicit CUDAStream(cudaStream_t stream) : stream_(stream) {}
  operator cudaStream_t() const { return stream_; }
  cudaStream_t stream() const { return stream_; }
  DeviceIndex device_index() const { return current_device(); }
  void synchronize() const { C10_CUDA_CHECK(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_;
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex /*index*/ = -1) {
  return CUDAStream(static_cast<cudaStream_t>(opforge::aten::CurrentStream()));
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex /*index*/ = -1) { return CUDAStream(nullptr); }

inline cudaDeviceProp* getDeviceProperties(DeviceIndex index) {
  thread_local cudaDeviceProp properties;
  thread_local int described = -1;
  if (described != index) C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  described = index;
  return &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() {
  return getDeviceProperties(current_device());
}
inline int warp_size() { return C10_WARP_SIZE; }

template <typename T>
C10_HOST_DEVICE T ATenCeilDiv(T a, T b) {
  return ceil_div(a, b);
}

}  // namespace at::cuda

template <typename T>
C10_HOST_DEVICE T THCCeilDiv(T a, T b) {
  return at::ceil_div(a, b);
}

inline int32_t aoti_torch_get_current_cuda_stream(int32_t /*index*/, void** stream) {
  return *stream = opforge::aten::CurrentStream(), 0;
}

#endif

#endif  // OPFORGE_COMPAT_TORCH_CUDA_H_
