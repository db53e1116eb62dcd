// The GPU functions that libopforge_aten.a needs. The archive is compiled without CUDA, so a CUDA
// source of the plugin supplies them.

#ifndef OPFORGE_COMPAT_TORCH_GPU_H_
#define OPFORGE_COMPAT_TORCH_GPU_H_

#include <cstddef>

namespace opforge::aten {

struct GpuFunctions {
  // Both functions queue their work on `stream`. A copy to or from the CPU is complete when `copy`
  // returns.
  void (*copy)(void* to, bool is_to_gpu, const void* from, bool is_from_gpu, size_t bytes,
               void* stream);
  void (*clear)(void* memory, size_t bytes, void* stream);
};

// Installs the GPU functions. Each function that the plugin binds then also gets a GPU kernel.
bool UseGpu(GpuFunctions functions) noexcept;

// Returns the stream of the running call, which is null on the CPU.
void* CurrentStream();

}  // namespace opforge::aten

#endif  // OPFORGE_COMPAT_TORCH_GPU_H_
