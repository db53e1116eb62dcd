// The two 8-bit floating-point types. Like half, they are storage types: each converts to float
// exactly, and a float is rounded to the nearest value, with ties to even.

#ifndef OPFORGE_BASE_FLOAT8_H_
#define OPFORGE_BASE_FLOAT8_H_

#include <cstdint>

#include "opforge/base/half.h"

namespace opforge {
namespace detail {

// In a format with no infinity, the highest exponent holds ordinary numbers too, and only the last
// bit pattern is NaN.
template <int kFractionBits, bool kHasInfinity>
class Float8 {
 public:
  Float8() = default;
  OPFORGE_INLINE Float8(float value) {
    const auto bits = BitCast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    const uint32_t normal = RoundForShift(magnitude - kRebias, kShift) >> kShift;
    // The last bit of this power of two has the weight of a subnormal's last bit, so adding it
    // rounds the value.
    const auto power = BitCast<float>(kLeastNormal + (kShift << 23));
    const uint32_t subnormal = BitCast<uint32_t>(BitCast<float>(magnitude) + power) & 0xff;
    const uint32_t rounded = IfLess(magnitude, kLeastNormal, subnormal, normal);
    const uint32_t number = IfLess(rounded, kFirstNotFinite, rounded, kFirstNotFinite);
    bits_ = static_cast<uint8_t>((bits >> 24 & 0x80) | IfLess(0x7f800000, magnitude, 0x7f, number));
  }

  OPFORGE_INLINE operator float() const {
    const uint32_t code = bits_ & 0x7fu, normal = (code << kShift) + kRebias;
    // Decode a subnormal as if it had an implicit leading 1, and then subtract that 1.
    const float subnormal = BitCast<float>(normal + (1 << 23)) - BitCast<float>(kLeastNormal);
    const uint32_t finite = IfLess(code, 1 << kFractionBits, BitCast<uint32_t>(subnormal), normal);
    const uint32_t not_finite =
        IfLess(code, kFirstNotFinite + kHasInfinity, 0x7f800000, 0x7fc00000);
    return BitCast<float>((bits_ & 0x80u) << 24 |
                          IfLess(code, kFirstNotFinite, finite, not_finite));
  }

 private:
  static constexpr uint32_t kShift = 23 - kFractionBits;
  static constexpr uint32_t kRebias = (127 - ((1 << (6 - kFractionBits)) - 1)) << 23;
  static constexpr uint32_t kLeastNormal = kRebias + (1 << 23);  // As the bits of a float.
  static constexpr uint32_t kFirstNotFinite = kHasInfinity ? 0x80 - (1 << kFractionBits) : 0x7f;

  uint8_t bits_;
};

}  // namespace detail

// A float with 4 bits of exponent and 3 of fraction. Its largest value is 448. It has no infinity,
// so a number that is too large becomes NaN: clamp before you convert.
using float8_e4m3fn = detail::Float8<3, false>;

// A float with 5 bits of exponent and 2 of fraction. Its largest finite value is 57344.
using float8_e5m2 = detail::Float8<2, true>;

}  // namespace opforge

template <int kBits, bool kHasInfinity>
class std::numeric_limits<opforge::detail::Float8<kBits, kHasInfinity>>
    : public opforge::detail::NarrowLimits<opforge::detail::Float8<kBits, kHasInfinity>, kBits,
                                           7 - kBits, kHasInfinity> {};

#endif  // OPFORGE_BASE_FLOAT8_H_
