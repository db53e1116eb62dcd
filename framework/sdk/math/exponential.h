// The exponential function, and the functions that are computed from it.

#ifndef OPFORGE_SDK_MATH_EXPONENTIAL_H_
#define OPFORGE_SDK_MATH_EXPONENTIAL_H_

#include "opforge/sdk/math/real.h"

OPFORGE_BEGIN_WRITTEN_ORDER
namespace opforge::math_detail {

// (e^r - 1 - r) / r^2, for |r| <= ln 2 / 2.
OPFORGE_INLINE float ExpTail(float r) {
  return Polynomial(r, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555674p-5f, 0x1.1227f4p-7f,
                    0x1.6bebd6p-10f);
}
OPFORGE_INLINE double ExpTail(double r) {
  return Polynomial(r, 0x1p-1, 0x1.5555555555559p-3, 0x1.555555555553ep-5, 0x1.111111110f6aap-7,
                    0x1.6c16c16c1f146p-10, 0x1.a01a01afe99a5p-13, 0x1.a01a017b9eb1ap-16,
                    0x1.71ddf8421afadp-19, 0x1.27e5364e49016p-22, 0x1.af5ee8246bc1p-26,
                    0x1.1ee8a14f47251p-29);
}

// Beyond this bound, e^x is infinite and e^-x is zero.
template <typename T>
inline constexpr T kExpBound = sizeof(T) == 4 ? 104 : 746;
// Beyond this bound, 1 - e^-x rounds to 1.
template <typename T>
inline constexpr T kExpm1Bound = sizeof(T) == 4 ? 18 : 38;

// e^x = 2^n * (1 + fraction).
template <typename T>
struct ExpParts {
  Bits<T> biased;  // The low bits hold n, plus the bias that was asked for.
  T fraction;
};

// Splits e^(x + low), for |x| <= kExpBound and a `low` that is smaller than the last bit of x. NaN
// gives a NaN fraction.
template <typename T>
OPFORGE_INLINE ExpParts<T> SplitExp(T x, int bias, T low = T{-0.0}) {
  const T rounder = kRounder<T> + static_cast<T>(bias);
  const T rounded = Fma(x, static_cast<T>(0x1.71547652b82fep+0), rounder);  // x / ln 2
  const T n = rounded - rounder;
  const T r = Fma(n, -Real<T>::kLn2Low, Fma(n, -Real<T>::kLn2High, x)) + low;
  return {BitCast<Bits<T>>(rounded), Fma(r * r, ExpTail(r), r)};
}

// The power of two whose exponent field is the low bits of `biased`.
template <typename T>
OPFORGE_INLINE T PowerOfTwo(Bits<T> biased) {
  return BitCast<T>(biased << Real<T>::kFractionBits);
}

template <typename T>
OPFORGE_INLINE T Exp(T x, T low = T{-0.0}) {
  const ExpParts<T> parts = SplitExp(x, 2 * Real<T>::kBias, low);
  // Scaling in two steps reaches the subnormal numbers and infinity.
  const T first = PowerOfTwo<T>(parts.biased >> 1);
  const T second = PowerOfTwo<T>(parts.biased - (parts.biased >> 1));
  const T ordinary = Fma(parts.fraction, first, first) * second;
  const T extreme = x > 0 ? kInfinity<T> : T{0};
  return Abs(x) > kExpBound<T> ? extreme : ordinary;
}

// e^x - 1, for -kExpm1Bound <= x <= 0.
template <typename T>
OPFORGE_INLINE T Expm1OfNegative(T x) {
  const ExpParts<T> parts = SplitExp(x, Real<T>::kBias);
  const T scale = PowerOfTwo<T>(parts.biased);
  return Fma(parts.fraction, scale, scale - 1);
}

template <typename T>
OPFORGE_INLINE T Expm1(T x) {
  // Half of the result is computed first, as 2^n can overflow where the result does not.
  const ExpParts<T> parts = SplitExp(x, Real<T>::kBias - 1);
  const T scale = PowerOfTwo<T>(parts.biased);
  T y = 2 * Fma(parts.fraction, scale, scale - T{0.5});
  y = x > Real<T>::kLn2High * (Real<T>::kBias + T{1.25}) ? kInfinity<T> : y;
  y = x < -kExpm1Bound<T> ? T{-1} : y;
  return Abs(x) < T{0.25} / kWhole<T> ? x : y;
}

template <typename T>
OPFORGE_INLINE T Tanh(T x) {
  const T shrunk = Expm1OfNegative(-2 * Abs(x));
  const T ordinary = shrunk / (shrunk + 2);
  return WithSignOf(Abs(x) > kExpm1Bound<T> ? T{1} : ordinary, x);
}

// Works from e^-|x|, which never overflows, and so keeps the smallest results accurate.
template <typename T>
OPFORGE_INLINE T Sigmoid(T x) {
  const ExpParts<T> parts = SplitExp(-Abs(x), Real<T>::kBias + 64);
  const T scale = PowerOfTwo<T>(parts.biased);
  const T ordinary = Fma(parts.fraction, scale, scale) * T{0x1p-64};
  const T small = Abs(x) > kExpBound<T> ? T{0} : ordinary;
  return (x < 0 ? small : T{1}) / (1 + small);
}

// A quotient of two polynomials, up to the x where erf x rounds to 1.
OPFORGE_INLINE float Erf(float x) {
  const float above = Horner(x * x, 0x1.20dd74p+0f, 0x1.86ba6cp-3f, 0x1.b075a8p-5f, 0x1.ef68b4p-9f,
                             0x1.2aa516p-12f, 0x1.121132p-19f);
  const float below = Horner(x * x, 1.f, 0x1.013c1ep-1f, 0x1.d40052p-4f, 0x1.eb70a8p-7f,
                             0x1.317518p-10f, 0x1.3ecd08p-15f);
  const float ordinary = x * above / below;
  const bool is_large = Abs(x) > 3.92f, overshoots = Abs(ordinary) > 1;
  return (is_large | overshoots) != 0 ? WithSignOf(1.f, x) : ordinary;
}

// ln(erfc x) / x, up to the x where erf x rounds to 1.
OPFORGE_INLINE double ErfcRate(double x) {
  return Polynomial(
      x, -0x1.20dd750429b6dp+0, -0x1.45f306dc9c8d9p-1, -0x1.a4f4e2a1a9b43p-4, 0x1.396685908d242p-6,
      0x1.b6b6a1cb21c88p-13, -0x1.bca691e029f72p-10, 0x1.35663be22e67dp-11, -0x1.b29af81a151dp-16,
      -0x1.0e32f6802843p-14, 0x1.f03297fd407f1p-16, -0x1.a96dfa74eee73p-19, -0x1.a47eb15f18a4p-19,
      0x1.116c462853be4p-19, -0x1.3258426a3478p-21, 0x1.91e0a61d892d6p-27, 0x1.1a58e307ba4c4p-24,
      -0x1.291957f49cb6ap-25, 0x1.72308388f3702p-27, -0x1.4471c98a49627p-29, 0x1.9d84bfce1ed69p-32,
      -0x1.7a69a037e93cp-35, 0x1.d98599f2d19afp-39, -0x1.6ba9b53909509p-43, 0x1.02dd7695b69e3p-48);
}

OPFORGE_INLINE double Erf(double x) {
  const double ordinary = Expm1OfNegative(Abs(x) * ErfcRate(Abs(x)));
  return WithSignOf(Abs(x) > 6 ? 1 : ordinary, x);
}

}  // namespace opforge::math_detail
OPFORGE_END_WRITTEN_ORDER

#endif  // OPFORGE_SDK_MATH_EXPONENTIAL_H_
