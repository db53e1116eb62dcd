// Choosing a grid and launching a CUDA kernel. Empty unless Eigen is set up for a GPU.

#ifndef OPFORGE_COMPAT_GPU_LAUNCH_H_
#define OPFORGE_COMPAT_GPU_LAUNCH_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "opforge/compat/integer_math.h"
#include "opforge/compat/kernel_context.h"

#ifdef EIGEN_USE_GPU

namespace tensorflow {

struct GpuLaunchConfig {
  int virtual_thread_count = 0;
  int thread_per_block = 0;
  int block_count = 0;
};

struct Gpu2DLaunchConfig {
  dim3 virtual_thread_count = {0, 0, 0};
  dim3 thread_per_block = {0, 0, 0};
  dim3 block_count = {0, 0, 0};
};

constexpr int DivUp(int a, int b) { return MathUtil::CeilOfRatio(a, b); }

// Chooses no more blocks than the GPU runs at once, so the kernel must loop, as GPU_1D_KERNEL_LOOP
// does.
inline GpuLaunchConfig GetGpuLaunchConfig(int count, const Eigen::GpuDevice& device) {
  const int threads = std::min(device.maxGpuThreadsPerBlock(), 1024);
  return {count, threads, std::clamp(DivUp(count, threads), 1, device.getNumGpuMultiProcessors())};
}

// This overload chooses the block size with the best occupancy for `kernel`. A `most_threads` of 0
// means no limit.
template <typename Kernel>
GpuLaunchConfig GetGpuLaunchConfig(int count, const Eigen::GpuDevice& /*device*/, Kernel kernel,
                                   size_t shared_bytes, int most_threads) {
  int blocks = 0, threads = 0;
  const cudaError_t result =
      cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, shared_bytes, most_threads);
  if (result != cudaSuccess || threads == 0) {
    throw opforge::Error(
        errors::Internal("no block size fits the kernel: ", cudaGetErrorString(result)));
  }
  return {count, threads, std::clamp(DivUp(count, threads), 1, blocks)};
}

inline Gpu2DLaunchConfig GetGpu2DLaunchConfig(int x, int y, const Eigen::GpuDevice& device) {
  if (x <= 0 || y <= 0) return {};
  constexpr int kThreads = 256;
  const int columns = std::min(x, kThreads), rows = kThreads / columns;
  const int blocks = std::max(
      device.getNumGpuMultiProcessors() * device.maxGpuThreadsPerMultiProcessor() / kThreads, 1);
  const int across = std::min(DivUp(x, columns), blocks);
  return {dim3(x, y), dim3(columns, rows), dim3(across, std::min(blocks / across, DivUp(y, rows)))};
}

template <typename... Parameters, typename... Args>
Status GpuLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                       cudaStream_t stream, Args&&... arguments) {
  const auto launch = [&](Parameters... values) {
    void* addresses[] = {(void*)&values..., nullptr};
    return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses,
                            shared_bytes, stream);
  };
  const cudaError_t result = launch(std::forward<Args>(arguments)...);
  if (result == cudaSuccess) return OkStatus();
  static_cast<void>(cudaGetLastError());
  return errors::Internal("a kernel launch failed: ", cudaGetErrorString(result));
}

inline const cudaStream_t& GetGpuStream(OpKernelContext* context) {
  return context->eigen_gpu_device().stream();
}

// These are the names that TensorFlow used before it supported ROCm.
using CudaLaunchConfig = GpuLaunchConfig;
using Cuda2DLaunchConfig = Gpu2DLaunchConfig;
#define OPFORGE_DEFINE_OLD_NAME(old_name, name)                  \
  template <typename... Args>                                    \
  decltype(auto) old_name(Args&&... arguments) {                 \
    return ::tensorflow::name(std::forward<Args>(arguments)...); \
  }
OPFORGE_DEFINE_OLD_NAME(GetCudaLaunchConfig, GetGpuLaunchConfig)
OPFORGE_DEFINE_OLD_NAME(GetCuda2DLaunchConfig, GetGpu2DLaunchConfig)
OPFORGE_DEFINE_OLD_NAME(CudaLaunchKernel, GpuLaunchKernel)
OPFORGE_DEFINE_OLD_NAME(GetCudaStream, GetGpuStream)
#undef OPFORGE_DEFINE_OLD_NAME

}  // namespace tensorflow

#endif  // EIGEN_USE_GPU

#endif  // OPFORGE_COMPAT_GPU_LAUNCH_H_
