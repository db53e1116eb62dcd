// x^y, as e^(y ln x). The exponential magnifies the error of the logarithm, so the logarithm is
// computed with more digits than the result has.

#ifndef OPFORGE_SDK_MATH_POWER_H_
#define OPFORGE_SDK_MATH_POWER_H_

#include "opforge/sdk/math/exponential.h"
#include "opforge/sdk/math/logarithm.h"

OPFORGE_BEGIN_WRITTEN_ORDER
namespace opforge::math_detail {

// ln x to about 64 bits, for a finite x above zero.
OPFORGE_INLINE Wide WideLog(double x) {
  const LogParts<double> parts = SplitLog(x);
  const Wide divisor = ExactSum(2, parts.f);
  const double quotient = parts.f / divisor.high;
  const Wide back = Wide{quotient, 0} * divisor;
  const Wide s = {quotient, (parts.f - back.high - back.low) / divisor.high}, z = s * s;
  // 2 artanh s = 2s + s^3 * (2/3 + tail).
  const double tail =
      z.high * Polynomial(z.high, 0x1.9999999999996p-2, 0x1.2492492493049p-2, 0x1.c71c71c57e024p-3,
                          0x1.745d1833796cp-3, 0x1.3b13626772028p-3, 0x1.1120c173ab782p-3,
                          0x1.de3190654dbbp-4, 0x1.eb20c496572ecp-4);
  const Wide factor = Wide{0x1.5555555555555p-1, 0x1.5555555555555p-55} + Wide{tail, 0};
  const Wide sum = Wide{parts.n * Real<double>::kLn2High, parts.n * Real<double>::kLn2Low} +
                   Wide{2 * s.high, 2 * s.low} + s * z * factor;
  return ExactSum(sum.high, sum.low);
}

// Both overloads take any x that is not negative. They may give NaN where x is 1 or y is 0.
OPFORGE_INLINE float PowOfMagnitude(float x, float y) {
  return static_cast<float>(Exp(static_cast<double>(y) * Log(static_cast<double>(x))));
}
OPFORGE_INLINE double PowOfMagnitude(double x, double y) {
  const Wide log = WideLog(x);
  const Wide exponent = Wide{WithSpecialLogs(x, log.high), log.low} * Wide{y, 0};
  return Exp(exponent.high, exponent.low);
}

// The special cases are those of C's pow.
template <typename T>
OPFORGE_INLINE T Pow(T x, T y) {
  T magnitude = PowOfMagnitude(Abs(x), y);
  // 1^y is 1 for every y, but (-1)^NaN is NaN.
  // NOLINTNEXTLINE(misc-redundant-expression): it tests for NaN.
  magnitude = (y == y ? Abs(x) : x) == 1 ? T{1} : magnitude;
  const T half = y * T{0.5};
  const T of_integer = WithSignOf(magnitude, Round(half) == half ? T{1} : x);
  const T of_fraction = (x > -kInfinity<T> ? x : T{0}) < 0 ? kNaN<T> : magnitude;
  const T ordinary = Round(y) == y ? of_integer : of_fraction;
  return y == 0 ? T{1} : ordinary;
}

}  // namespace opforge::math_detail
OPFORGE_END_WRITTEN_ORDER

#endif  // OPFORGE_SDK_MATH_POWER_H_
