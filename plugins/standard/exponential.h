// The exponential function and its kin. Those for float have no branch or call, so that loops over
// them vectorise; they are within a few units in the last place.

#ifndef OPFORGE_PLUGINS_STANDARD_EXPONENTIAL_H_
#define OPFORGE_PLUGINS_STANDARD_EXPONENTIAL_H_

#include <cmath>
#include <cstdint>

namespace opforge::standard {

namespace exponential_detail {

// ln 2 in two parts, of which the first is short enough for its multiples to be exact.
inline constexpr float kLn2High = 0x1.62ep-1f, kLn2Low = static_cast<float>(M_LN2 - kLn2High);

// e^x = 2^exponent * (1 + fraction).
struct Parts {
  int32_t exponent;
  float fraction;
};

// For |x| up to a few hundred. NaN gives a NaN fraction.
inline Parts Split(float x) {
  // Adding this rounds to an integer, which it leaves in the low bits.
  constexpr float kRounder = 0x1.8p23f;
  const float rounded = x * static_cast<float>(M_LOG2E) + kRounder;
  const float n = rounded - kRounder;
  const float r = x - n * kLn2High - n * kLn2Low;
  // As |r| <= ln 2 / 2, the first term that Taylor's series leaves out is below 2^-27.
  const float tail =
      1.f / 2 +
      r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)))));
  return {static_cast<int32_t>(__builtin_bit_cast(uint32_t, rounded) -
                               __builtin_bit_cast(uint32_t, kRounder)),
          r + r * r * tail};
}

// For exponents of normal numbers.
inline float PowerOfTwo(int32_t exponent) {
  return __builtin_bit_cast(float, (static_cast<uint32_t>(exponent) + 127) << 23);
}

}  // namespace exponential_detail

inline double Exponential(double x) { return std::exp(x); }

inline float Exponential(float x) {
  using exponential_detail::PowerOfTwo;
  // Beyond these the result is 0 or infinity. NaN passes both tests.
  x = x < -104.f ? -104.f : x;
  x = x > 89.f ? 89.f : x;
  const auto [exponent, fraction] = exponential_detail::Split(x);
  // Scaling in two steps reaches the subnormal numbers and infinity.
  const int32_t first = exponent >> 1;
  return (1 + fraction) * PowerOfTwo(first) * PowerOfTwo(exponent - first);
}

inline double Logarithm(double x) { return std::log(x); }

// With x = 2^exponent * (1 + f) and s = f / (2 + f), ln(1 + f) is 2 artanh s, and 2s is f - sf.
inline float Logarithm(float x) {
  constexpr float kInfinity = __builtin_inff();
  constexpr int32_t kRootOfHalf = __builtin_bit_cast(int32_t, static_cast<float>(M_SQRT1_2));
  const bool is_subnormal = x < 0x1p-126f;
  const int32_t above =
      __builtin_bit_cast(int32_t, std::fabs(is_subnormal ? x * 0x1p23f : x)) - kRootOfHalf;
  const float exponent = static_cast<float>(above >> 23) - (is_subnormal ? 23.f : 0.f);
  const float f = __builtin_bit_cast(float, (above & 0x7fffff) + kRootOfHalf) - 1;
  const float s = f / (2 + f), z = s * s;
  // As |s| < 0.172, the first term that the series leaves out is below 2^-28 of the first.
  const float tail = z * (2.f / 3 + z * (2.f / 5 + z * (2.f / 7 + z * (2.f / 9))));
  const float result = exponent * exponential_detail::kLn2High +
                       (f - (s * (f - tail) - exponent * exponential_detail::kLn2Low));
  const float unless_positive = x == 0 ? -kInfinity : __builtin_nanf("");
  return x > 0 ? (x < kInfinity ? result : x) : unless_positive;
}

inline double HyperbolicTangent(double x) { return std::tanh(x); }

// From e^2x - 1, which keeps its precision near zero.
inline float HyperbolicTangent(float x) {
  const float doubled = 2 * std::fabs(x);
  const auto [exponent, fraction] = exponential_detail::Split(doubled > 20.f ? 20.f : doubled);
  const float scale = exponential_detail::PowerOfTwo(exponent);
  const float grown = scale * fraction + (scale - 1);
  return std::copysign(grown / (grown + 2), x);
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_EXPONENTIAL_H_
