// What the functions of opforge/math.h share: the layout of float and double, and rounding,
// polynomials and sums of two numbers, all written without a branch or a call.
//
// A compiler turns a selection into vector code when both of its values are already computed. So
// each function computes its ordinary result for every input, and then selects the special cases.
// tools/math/fit_polynomials.py prints the coefficients that the functions use.

#ifndef OPFORGE_SDK_MATH_REAL_H_
#define OPFORGE_SDK_MATH_REAL_H_

#include <cstdint>

#include "opforge/base/bit_cast.h"
#include "opforge/base/macros.h"

// The algorithms need each operation to be rounded once, to its own type, in the written order. If
// the compiler's flags allow anything else, or on a GPU, the C library's functions are used
// instead.
#if defined(__CUDACC__) || defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || \
    __FLT_EVAL_METHOD__ != 0 || (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0)
#define OPFORGE_OWN_MATH 0
#else
#define OPFORGE_OWN_MATH 1
#endif

// Clang has no macro that reveals -fassociative-math, but a pragma can turn the option off.
#if defined(__clang__) && OPFORGE_OWN_MATH
#define OPFORGE_BEGIN_WRITTEN_ORDER \
  _Pragma("float_control(precise, on, push)") _Pragma("clang fp contract(off)")
#define OPFORGE_END_WRITTEN_ORDER _Pragma("float_control(pop)")
#else
#define OPFORGE_BEGIN_WRITTEN_ORDER
#define OPFORGE_END_WRITTEN_ORDER
#endif

OPFORGE_BEGIN_WRITTEN_ORDER
namespace opforge::math_detail {

using opforge::detail::BitCast;

template <typename T>
struct Real;

template <>
struct Real<float> {
  using Bits = uint32_t;
  static constexpr int kFractionBits = 23, kBias = 127;
  // The first part of ln 2 is short, so that its product with an exponent is exact.
  static constexpr float kLn2High = 0x1.62e4p-1f, kLn2Low = 0x1.7f7d1cp-20f;
};

template <>
struct Real<double> {
  using Bits = uint64_t;
  static constexpr int kFractionBits = 52, kBias = 1023;
  static constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
};

template <typename T>
using Bits = typename Real<T>::Bits;

template <typename T>
inline constexpr T kInfinity = __builtin_inff();
template <typename T>
inline constexpr T kNaN = __builtin_nanf("");
// Every floating-point number from kWhole up is an integer.
template <typename T>
inline constexpr T kWhole = Bits<T>{1} << Real<T>::kFractionBits;
// Adding kRounder to a smaller number rounds that number to an integer, which the sum holds in its
// low bits.
template <typename T>
inline constexpr T kRounder = kWhole<T> + kWhole<T> / 2;

OPFORGE_INLINE float Abs(float x) { return __builtin_fabsf(x); }
OPFORGE_INLINE double Abs(double x) { return __builtin_fabs(x); }
OPFORGE_INLINE float WithSignOf(float x, float sign) { return __builtin_copysignf(x, sign); }
OPFORGE_INLINE double WithSignOf(double x, double sign) { return __builtin_copysign(x, sign); }

// Fma is a * b + c, with one rounding where the CPU has an instruction for that.
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
inline constexpr bool kHasFma = true;
OPFORGE_INLINE float Fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
OPFORGE_INLINE double Fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
inline constexpr bool kHasFma = false;
OPFORGE_INLINE float Fma(float a, float b, float c) { return a * b + c; }
OPFORGE_INLINE double Fma(double a, double b, double c) { return a * b + c; }
#endif

// Round returns the nearest integer, with ties to even.
#if defined(__SSE4_1__) || defined(__aarch64__)
OPFORGE_INLINE float Round(float x) { return __builtin_rintf(x); }
OPFORGE_INLINE double Round(double x) { return __builtin_rint(x); }
#else
template <typename T>
OPFORGE_INLINE T Round(T x) {
  const T rounded = WithSignOf(Abs(x) + kWhole<T> - kWhole<T>, x);
  return Abs(x) < kWhole<T> ? rounded : x;
}
#endif

template <typename T>
OPFORGE_INLINE T Floor(T x) {
  const T nearest = Round(x);
  return nearest - (nearest > x ? T{1} : T{0});
}

// c0 + c1 x + c2 x^2 + ... Taking the terms in pairs halves the chain of dependent operations.
template <typename T, typename... Rest>
OPFORGE_INLINE T Polynomial(T x, T c0, T c1, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Fma(x, c1, c0);
  } else if constexpr (sizeof...(rest) == 1) {
    return Fma(x * x, rest..., Fma(x, c1, c0));
  } else {
    return Fma(x * x, Polynomial(x, rest...), Fma(x, c1, c0));
  }
}

// Evaluates the same polynomial as Polynomial, with fewer operations but a longer dependency chain.
template <typename T, typename... Rest>
OPFORGE_INLINE T Horner(T x, T c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return c0;
  } else {
    return Fma(x, Horner(x, rest...), c0);
  }
}

// The number high + low, which has about twice the digits of a double.
struct Wide {
  double high, low;
};

OPFORGE_INLINE Wide ExactSum(double a, double b) {
  const double sum = a + b, b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

OPFORGE_INLINE Wide ExactProduct(double a, double b) {
  const double product = a * b;
  if constexpr (kHasFma) return {product, Fma(a, b, -product)};
  // Each factor is rounded to 26 bits, which leaves 26 more, so that every product below is exact.
  constexpr uint64_t kHalfway = uint64_t{1} << 26, kHead = ~(2 * kHalfway - 1);
  const double a_head = BitCast<double>((BitCast<uint64_t>(a) + kHalfway) & kHead);
  const double b_head = BitCast<double>((BitCast<uint64_t>(b) + kHalfway) & kHead);
  const double a_tail = a - a_head, b_tail = b - b_head;
  return {product, a_head * b_head - product + a_head * b_tail + a_tail * b_head + a_tail * b_tail};
}

OPFORGE_INLINE Wide operator+(Wide a, Wide b) {
  const Wide sum = ExactSum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

OPFORGE_INLINE Wide operator*(Wide a, Wide b) {
  const Wide product = ExactProduct(a.high, b.high);
  return {product.high, Fma(a.high, b.low, Fma(a.low, b.high, product.low))};
}

}  // namespace opforge::math_detail
OPFORGE_END_WRITTEN_ORDER

#endif  // OPFORGE_SDK_MATH_REAL_H_
