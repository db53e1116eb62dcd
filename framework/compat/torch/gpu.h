// What libopforge_aten.a knows of GPUs. It is compiled without CUDA, so a CUDA source lends it the
// rest.

#ifndef OPFORGE_COMPAT_TORCH_GPU_H_
#define OPFORGE_COMPAT_TORCH_GPU_H_

#include <cstddef>

namespace opforge::aten {

struct GpuFunctions {
  // Each puts its work on the stream. A copy to or from the CPU has ended when it returns.
  void (*copy)(void* to, bool is_to_gpu, const void* from, bool is_from_gpu, size_t bytes,
               void* stream);
  void (*clear)(void* memory, size_t bytes, void* stream);
};

// Gives each of the plugin's functions a kernel for the GPU.
bool UseGpu(GpuFunctions functions) noexcept;

// Returns the stream of the running call, which is null on the CPU.
void* CurrentStream();

}  // namespace opforge::aten

#endif  // OPFORGE_COMPAT_TORCH_GPU_H_
