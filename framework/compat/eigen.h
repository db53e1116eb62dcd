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

#include "opforge/eigen.h"

#endif  // OPFORGE_COMPAT_EIGEN_H_
