// What every CUDA source that includes one of PyTorch's headers gets.

#ifndef OPFORGE_COMPAT_TORCH_CUDA_SOURCE_H_
#define OPFORGE_COMPAT_TORCH_CUDA_SOURCE_H_

#include "opforge/compat/torch/cuda.h"

namespace opforge::aten {

inline void CopyOnStream(void* to, bool is_to_gpu, const void* from, bool is_from_gpu, size_t bytes,
                         void* queue) {
  const auto stream = static_cast<cudaStream_t>(queue);
  const cudaMemcpyKind kind = !is_to_gpu    ? cudaMemcpyDeviceToHost
                              : is_from_gpu ? cudaMemcpyDeviceToDevice
                                            : cudaMemcpyHostToDevice;
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
  if (is_to_gpu != is_from_gpu) C10_CUDA_CHECK(cudaStreamSynchronize(stream));
}

inline void ClearOnStream(void* memory, size_t bytes, void* stream) {
  C10_CUDA_CHECK(cudaMemsetAsync(memory, 0, bytes, static_cast<cudaStream_t>(stream)));
}

[[maybe_unused]] static const bool kUsesGpu = UseGpu({&CopyOnStream, &ClearOnStream});

}  // namespace opforge::aten

#endif  // OPFORGE_COMPAT_TORCH_CUDA_SOURCE_H_
