// Stands in for CUDA's header of this name, with as much of the runtime as our own code uses.
//
// Include it first, as nvcc does. What takes a stream is inline, so a plugin that only launches
// kernels and copies on the call's stream needs no more than this file.

#ifndef OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_RUNTIME_H_
#define OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_RUNTIME_H_

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#define __CUDACC__
#define __host__
#define __device__
#define __global__
#define CUDART_VERSION 12000

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorInvalidDevice,
  cudaErrorInvalidResourceHandle,
  cudaErrorNotReady,
  cudaErrorIllegalAddress,
  cudaErrorPeerAccessAlreadyEnabled,
  cudaErrorTooManyPeers
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

inline constexpr unsigned cudaEventDisableTiming = 2;

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem;
  int major, minor;
};

struct dim3 {
  constexpr dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};

inline thread_local dim3 gridDim, blockDim, blockIdx, threadIdx;

struct CUstream_st {
  // `work` runs later, on the stream's own thread. The stream's device must be current.
  virtual cudaError_t Queue(std::function<void()> work) = 0;
  virtual cudaError_t Synchronize() = 0;
  virtual cudaError_t Copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) = 0;
  // For queued work: where the bytes at a device address really are. Throws, which fails that work,
  // unless they lie within a live allocation on the stream's device.
  virtual void* Reach(const void* address, size_t bytes) = 0;

 protected:
  ~CUstream_st() = default;
};

using cudaStream_t = CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream = nullptr;
};

namespace opforge::simulator {

// As with CUDA's static runtime, each plugin has its own.
inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t Report(cudaError_t result) {
  if (result != cudaSuccess) last_error = result;
  return result;
}

// A pointer inside another argument is not translated, so using it faults.
template <typename T>
T Translate(cudaStream_t stream, T argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument == nullptr ? argument : static_cast<T>(stream->Reach(argument, 1));
  } else {
    return argument;
  }
}

}  // namespace opforge::simulator

// The SDK finds these two by their names in the linked plugin, as it does CUDA's.
extern "C" cudaError_t cudaGetLastError();
extern "C" const char* cudaGetErrorString(cudaError_t error);

// Threads run one after another, from the last, as nothing may rely on their order.
template <typename... Parameters, typename... Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Args&&... arguments) {
  using namespace opforge::simulator;
  if (config->gridDim.x == 0 || config->blockDim.x == 0 || config->blockDim.x > 1024) {
    return Report(cudaErrorInvalidConfiguration);
  }
  return Report(config->stream->Queue([at = *config, kernel,
                                       given = std::tuple<Parameters...>(arguments...)] {
    const auto translate = [&](auto... all) { return std::tuple(Translate(at.stream, all)...); };
    const auto translated = std::apply(translate, given);
    gridDim = at.gridDim;
    blockDim = at.blockDim;
    for (blockIdx = gridDim; blockIdx.x-- > 0;) {
      for (threadIdx = blockDim; threadIdx.x-- > 0;) std::apply(kernel, translated);
    }
  }));
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
  return opforge::simulator::Report(stream->Copy(to, from, bytes, kind));
}

inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return opforge::simulator::Report(
      stream->Queue([=] { __builtin_memset(stream->Reach(to, bytes), value, bytes); }));
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return opforge::simulator::Report(stream->Synchronize());
}

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaDeviceCanAccessPeer(int* is_possible, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);

cudaError_t cudaMalloc(void** memory, size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMallocHost(void** memory, size_t bytes);
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream);

cudaError_t cudaStreamCreate(cudaStream_t* stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);

#endif  // OPFORGE_PLUGINS_CUDA_SIMULATOR_CUDA_RUNTIME_H_
