// The part of the simulated runtime that each plugin links for itself, as it does with CUDA's.

#include <utility>

#include "cuda_runtime.h"

cudaError_t cudaGetLastError() {
  return std::exchange(opforge::simulator::last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  constexpr const char* kTexts[] = {"no error",
                                    "invalid argument",
                                    "out of memory",
                                    "invalid configuration",
                                    "the driver is too old",
                                    "invalid device",
                                    "the stream or event is of another device",
                                    "not ready",
                                    "an illegal memory access",
                                    "peer access is enabled already",
                                    "too many peers"};
  return kTexts[error];
}
