// Checking what the CUDA runtime returns.

#ifndef OPFORGE_PLUGINS_CUDA_CHECK_H_
#define OPFORGE_PLUGINS_CUDA_CHECK_H_

#include "opforge/cuda.h"

// Calls a function, and throws an Error that names it if it fails.
#define OPFORGE_CUDA_CALL(function, ...) \
  ::opforge::cuda::Require(::opforge::cuda::Check(function(__VA_ARGS__), #function))

namespace opforge::cuda {

inline void Require(const Status& status) {
  if (!status.ok()) throw Error(status);
}

}  // namespace opforge::cuda

#endif  // OPFORGE_PLUGINS_CUDA_CHECK_H_
