// The exponential function and its kin. Those for float have no branch or call, so that loops over
// them vectorise; they are within a few units in the last place.

#ifndef OPFORGE_PLUGINS_STANDARD_EXPONENTIAL_H_
#define OPFORGE_PLUGINS_STANDARD_EXPONENTIAL_H_

#include <cmath>
#include <cstdint>

namespace opforge::standard {

namespace exponential_detail {

// e^x = 2^exponent * (1 + fraction).
struct Parts {
  int32_t exponent;
  float fraction;
};

// For |x| up to a few hundred. NaN gives a NaN fraction.
inline Parts Split(float x) {
  // Adding this rounds to an integer, which it leaves in the low bits.
  constexpr float kRounder = 0x1.8p23f;
  // ln 2 in two parts, of which the first is short enough for its multiples to be exact.
  constexpr float kLn2High = 0x1.62ep-1f, kLn2Low = static_cast<float>(M_LN2 - kLn2High);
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
