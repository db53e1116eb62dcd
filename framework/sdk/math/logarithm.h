// The natural logarithm. With x = 2^n * (1 + f) and s = f / (2 + f), ln x = n ln 2 + 2 artanh s.

#ifndef OPFORGE_SDK_MATH_LOGARITHM_H_
#define OPFORGE_SDK_MATH_LOGARITHM_H_

#include "opforge/sdk/math/real.h"

OPFORGE_BEGIN_WRITTEN_ORDER
namespace opforge::math_detail {

// x = 2^n * (1 + f), where 1 + f lies between the square roots of 1/2 and of 2.
template <typename T>
struct LogParts {
  T n, f;
};

// Splits x, which must be finite and above zero.
template <typename T>
OPFORGE_INLINE LogParts<T> SplitLog(T x) {
  constexpr int kShift = Real<T>::kFractionBits;
  const Bits<T> root = BitCast<Bits<T>>(static_cast<T>(0x1.6a09e667f3bcdp-1));
  const bool is_subnormal = x < BitCast<T>(Bits<T>{1} << kShift);
  const T enlarged = x * kWhole<T>;
  const Bits<T> bits =
      BitCast<Bits<T>>(is_subnormal ? enlarged : x) + (BitCast<Bits<T>>(T{1}) - root);
  // Turn the exponent field into a float with bit operations, as SSE2 has no 64-bit conversion.
  const T field = BitCast<T>(bits >> kShift | BitCast<Bits<T>>(kWhole<T>));
  constexpr T kZero = kWhole<T> + Real<T>::kBias;
  return {field - (is_subnormal ? kZero + kShift : kZero),
          BitCast<T>((bits & ((Bits<T>{1} << kShift) - 1)) + root) - 1};
}

// (2 artanh s - 2s) / s^3, where z = s^2.
OPFORGE_INLINE float LogTail(float z) {
  return Polynomial(z, 0x1.55557ap-1f, 0x1.995e9ep-2f, 0x1.31e64p-2f);
}
OPFORGE_INLINE double LogTail(double z) {
  return Polynomial(z, 0x1.5555555555593p-1, 0x1.999999997fb35p-2, 0x1.249249421789p-2,
                    0x1.c71c51e801083p-3, 0x1.7466462bdd9cap-3, 0x1.39a0f4fe76148p-3,
                    0x1.2f0d8f48eb8bbp-3);
}

// Gives `ordinary` if x is finite and above zero, and else the logarithm of x.
template <typename T>
OPFORGE_INLINE T WithSpecialLogs(T x, T ordinary) {
  T y = x < kInfinity<T> ? ordinary : x;
  y = x < 0 ? kNaN<T> : y;
  return x == 0 ? -kInfinity<T> : y;
}

// ln x + low, for a `low` that is smaller than the last bit of 1.
template <typename T>
OPFORGE_INLINE T Log(T x, T low = T{-0.0}) {
  const LogParts<T> parts = SplitLog(x);
  const T f = parts.f, s = f / (2 + f), z = s * s, half_square = T{0.5} * f * f;
  // 2s is f - f^2 / 2 + s f^2 / 2, in which the error of the division touches only a small term.
  const T small = Fma(s, Fma(z, LogTail(z), half_square), parts.n * Real<T>::kLn2Low + low);
  return WithSpecialLogs(x, Fma(parts.n, Real<T>::kLn2High, f - (half_square - small)));
}

template <typename T>
OPFORGE_INLINE T Log1p(T x) {
  const T sum = 1 + x, lost = x - (sum - 1);
  const T ordinary = Log(sum, lost / sum);
  return Abs(x) < T{0.25} / kWhole<T> ? x : ordinary;
}

}  // namespace opforge::math_detail
OPFORGE_END_WRITTEN_ORDER

#endif  // OPFORGE_SDK_MATH_LOGARITHM_H_
