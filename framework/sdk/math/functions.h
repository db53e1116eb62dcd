// The functions of opforge::math that take numbers. docs/fast-kernels.md gives their errors.

#ifndef OPFORGE_SDK_MATH_FUNCTIONS_H_
#define OPFORGE_SDK_MATH_FUNCTIONS_H_

#include "opforge/sdk/math/number.h"
#include "opforge/sdk/math/real.h"

#if OPFORGE_OWN_MATH
#include "opforge/sdk/math/exponential.h"
#include "opforge/sdk/math/logarithm.h"
#include "opforge/sdk/math/power.h"
#include "opforge/sdk/math/sine.h"
#define OPFORGE_OWN_OR_LIBM(own, libm) math_detail::own
#else
#include <cmath>
#define OPFORGE_OWN_OR_LIBM(own, libm) std::libm
#endif

namespace opforge::math {

#define OPFORGE_DEFINE_FUNCTION(name, own)                                           \
  template <typename T>                                                              \
  OPFORGE_INLINE math_detail::Floating<T> name(T x) {                                \
    return OPFORGE_OWN_OR_LIBM(own, name)(static_cast<math_detail::Floating<T>>(x)); \
  }

// Returns e^x.
OPFORGE_DEFINE_FUNCTION(exp, Exp)
// Returns e^x - 1, which stays accurate for x near 0.
OPFORGE_DEFINE_FUNCTION(expm1, Expm1)
// Returns the natural logarithm of x.
OPFORGE_DEFINE_FUNCTION(log, Log)
// Returns log(1 + x), which stays accurate for x near 0.
OPFORGE_DEFINE_FUNCTION(log1p, Log1p)
// Returns the hyperbolic tangent of x.
OPFORGE_DEFINE_FUNCTION(tanh, Tanh)
// Returns the Gauss error function of x.
OPFORGE_DEFINE_FUNCTION(erf, Erf)
// sin() and cos() return the sine and the cosine of an angle in radians.
OPFORGE_DEFINE_FUNCTION(sin, Sin)
OPFORGE_DEFINE_FUNCTION(cos, Cos)
// Returns the largest whole number that is not above x, in a floating-point type.
OPFORGE_DEFINE_FUNCTION(floor, Floor)

#undef OPFORGE_DEFINE_FUNCTION

// Returns x to the power y. Two integers are computed in double.
template <typename X, typename Y>
OPFORGE_INLINE math_detail::Floating<X, Y> pow(X x, Y y) {
  using T = math_detail::Floating<X, Y>;
  return OPFORGE_OWN_OR_LIBM(Pow, pow)(static_cast<T>(x), static_cast<T>(y));
}

#undef OPFORGE_OWN_OR_LIBM

// Returns 1 / (1 + e^-x).
template <typename T>
OPFORGE_INLINE math_detail::Floating<T> sigmoid(T x) {
  const auto value = static_cast<math_detail::Floating<T>>(x);
#if OPFORGE_OWN_MATH
  return math_detail::Sigmoid(value);
#else
  const auto small = math::exp(-math_detail::Abs(value));
  return (value < 0 ? small : 1) / (1 + small);
#endif
}

// Returns the square root of x, which is NaN if x is negative.
template <typename T>
OPFORGE_INLINE math_detail::Floating<T> sqrt(T x) {
  if constexpr (std::is_same_v<math_detail::Floating<T>, float>) {
    return __builtin_sqrtf(x);
  } else {
    return __builtin_sqrt(static_cast<double>(x));
  }
}

// Returns 1 / sqrt(x).
template <typename T>
OPFORGE_INLINE math_detail::Floating<T> rsqrt(T x) {
  return 1 / math::sqrt(x);
}

// Returns the magnitude of x. An integer stays an integer.
template <typename T>
OPFORGE_INLINE math_detail::Computed<T> abs(T x) {
  const math_detail::Computed<T> value = x;
  if constexpr (std::is_floating_point_v<decltype(value)>) {
    return math_detail::Abs(value);
  } else {
    return value > 0 ? value : 0 - value;
  }
}

// Returns `if_true` or `if_false`. Both values are computed, whatever the condition is.
template <typename A, typename B>
OPFORGE_INLINE math_detail::Computed<A, B> where(bool condition, A if_true, B if_false) {
  using T = math_detail::Computed<A, B>;
  const T a = static_cast<T>(if_true), b = static_cast<T>(if_false);
  return condition ? a : b;
}

// Returns the smaller number, or NaN if either is NaN, as NumPy and PyTorch do.
template <typename A, typename B>
OPFORGE_INLINE math_detail::Computed<A, B> min(A a, B b) {
  using T = math_detail::Computed<A, B>;
  const T x = static_cast<T>(a), y = static_cast<T>(b), smaller = y < x ? y : x;
  return y != y ? y : smaller;  // NOLINT(misc-redundant-expression): it tests for NaN.
}

// Returns the larger number, or NaN if either is NaN, as NumPy and PyTorch do.
template <typename A, typename B>
OPFORGE_INLINE math_detail::Computed<A, B> max(A a, B b) {
  using T = math_detail::Computed<A, B>;
  const T x = static_cast<T>(a), y = static_cast<T>(b), larger = y > x ? y : x;
  return y != y ? y : larger;  // NOLINT(misc-redundant-expression): it tests for NaN.
}

}  // namespace opforge::math

#endif  // OPFORGE_SDK_MATH_FUNCTIONS_H_
