// Eigen as a TensorFlow op expects to find it, except that a failed assertion fails the call.

#ifndef OPFORGE_COMPAT_EIGEN_H_
#define OPFORGE_COMPAT_EIGEN_H_

#include "opforge/base/exception.h"

// Sources that were written for TensorFlow rely on assert() coming with Eigen.
#include <cassert>

#if !defined(eigen_assert) && !defined(NDEBUG) && !defined(EIGEN_NO_DEBUG) && !defined(__CUDACC__)
namespace opforge::compat {

[[noreturn]] OPFORGE_COLD inline void ThrowEigenAssertion(const char* condition) {
  detail::Throw(detail::Failure(OF_INTERNAL, "an assertion of Eigen's failed: %s", condition));
}

}  // namespace opforge::compat

#define eigen_assert(...) \
  (static_cast<bool>(__VA_ARGS__) ? void() : ::opforge::compat::ThrowEigenAssertion(#__VA_ARGS__))
#endif

// A file that only passes an Eigen::GpuDevice on seldom defines EIGEN_USE_GPU, but needs it here,
// because the device is constructed in that file.
#if ((defined(GOOGLE_CUDA) && GOOGLE_CUDA) || defined(__CUDACC__)) && !defined(EIGEN_USE_GPU)
#define EIGEN_USE_GPU
#endif

// Eigen silences its own warnings with pragmas, which GCC forgets in a precompiled header. GCC does
// remember that a header is a system header, and treats every header that it includes as a system
// header too.
#if __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif
#include "opforge/eigen.h"

#endif  // OPFORGE_COMPAT_EIGEN_H_
