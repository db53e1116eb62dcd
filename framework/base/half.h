// The two 16-bit floating-point types. They are storage types: each converts to float exactly, and
// arithmetic is done in float. A result is rounded once, when it is stored, to the nearest value
// with ties to even. The conversions have no branch, so loops over them vectorise.

#ifndef OPFORGE_BASE_HALF_H_
#define OPFORGE_BASE_HALF_H_

#include <cstdint>
#include <limits>

#include "opforge/base/bit_cast.h"
#include "opforge/base/macros.h"

namespace opforge {
namespace detail {

// Adds a bias so that a right shift by `shift` rounds to the nearest value, with ties to even.
OPFORGE_INLINE uint32_t RoundForShift(uint32_t bits, int shift) {
  return bits + (1u << (shift - 1)) - 1 + ((bits >> shift) & 1);
}

// Returns a < b ? if_less : otherwise, for a and b below 2^31. With the conditional operator, g++
// emits branches in the conversions of half, and then cannot vectorise them.
OPFORGE_INLINE uint32_t IfLess(uint32_t a, uint32_t b, uint32_t if_less, uint32_t otherwise) {
  const auto mask = static_cast<uint32_t>(static_cast<int32_t>(a - b) >> 31);
  return (if_less & mask) | (otherwise & ~mask);
}

}  // namespace detail

#define OPFORGE_DEFINE_ASSIGNMENTS(Type)                                         \
  OPFORGE_INLINE Type& operator+=(float other) { return *this = *this + other; } \
  OPFORGE_INLINE Type& operator-=(float other) { return *this = *this - other; } \
  OPFORGE_INLINE Type& operator*=(float other) { return *this = *this * other; } \
  OPFORGE_INLINE Type& operator/=(float other) { return *this = *this / other; }

// IEEE 754 binary16.
class half {
 public:
  half() = default;
  // Rounds to the nearest half. A value that is too large becomes an infinity.
  OPFORGE_INLINE half(float value) {
    const auto bits = detail::BitCast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    const uint32_t normal = detail::RoundForShift(magnitude - kRebias, 13) >> 13;
    // The last bit of 0.5f has the weight of a subnormal half's last bit, so adding 0.5f rounds.
    const uint32_t subnormal =
        detail::BitCast<uint32_t>(detail::BitCast<float>(magnitude) + 0.5f) & 0x7ff;
    const uint32_t finite = detail::IfLess(magnitude, 0x38800000, subnormal, normal);
    const uint32_t infinity_or_nan = detail::IfLess(0x7f800000, magnitude, 0x7e00, 0x7c00);
    const uint32_t narrow = detail::IfLess(magnitude, 0x47800000, finite, infinity_or_nan);
    bits_ = static_cast<uint16_t>(((bits & 0x80000000) | narrow << 16) >> 16);
  }

  // Returns the same value as a float, which is always exact.
  OPFORGE_INLINE operator float() const {
    const uint32_t bits = static_cast<uint32_t>(bits_) << 16, shifted = bits << 1 >> 4;
    const uint32_t normal = shifted + detail::IfLess(shifted, 0x7c00 << 13, kRebias, 2 * kRebias);
    // Decode a subnormal half as if it had an implicit leading 1, and then subtract that 1.
    const float subnormal = detail::BitCast<float>(shifted + kRebias + (1 << 23)) - 0x1p-14f;
    const uint32_t magnitude =
        detail::IfLess(shifted, 0x400 << 13, detail::BitCast<uint32_t>(subnormal), normal);
    return detail::BitCast<float>((bits & 0x80000000) | magnitude);
  }

  // A compound assignment computes in float, and rounds once.
  OPFORGE_DEFINE_ASSIGNMENTS(half)

 private:
  static constexpr uint32_t kRebias = (127 - 15) << 23;

  uint16_t bits_;
};

// A float that is cut to its upper 16 bits.
class bfloat16 {
 public:
  bfloat16() = default;
  // Rounds to the nearest bfloat16. A NaN stays a NaN.
  OPFORGE_INLINE bfloat16(float value) {
    // A NaN loses its low bits first, as rounding them could carry into the exponent.
    const auto short_nan =
        detail::BitCast<float>((detail::BitCast<uint32_t>(value) & 0xffff0000) | 0x400000);
    const auto bits = detail::BitCast<uint32_t>(value != value ? short_nan : value);
    bits_ = static_cast<uint16_t>(detail::RoundForShift(bits, 16) >> 16);
  }

  // Returns the same value as a float, which is always exact.
  OPFORGE_INLINE operator float() const {
    return detail::BitCast<float>(static_cast<uint32_t>(bits_) << 16);
  }

  // A compound assignment computes in float, and rounds once.
  OPFORGE_DEFINE_ASSIGNMENTS(bfloat16)

 private:
  uint16_t bits_;
};

#undef OPFORGE_DEFINE_ASSIGNMENTS

namespace detail {

// The std::numeric_limits of a narrow float. Without them, every limit would silently be zero.
template <typename T, int kFractionBits, int kExponentBits, bool kHasInfinity = true>
struct NarrowLimits : std::numeric_limits<float> {
  static constexpr bool is_iec559 = false, has_infinity = kHasInfinity;
  static constexpr int digits = kFractionBits + 1, digits10 = kFractionBits * 3 / 10,
                       max_digits10 = digits * 3 / 10 + 2;
  static constexpr int min_exponent = 3 - (1 << (kExponentBits - 1)),
                       max_exponent = (1 << (kExponentBits - 1)) + !kHasInfinity;
  static constexpr int min_exponent10 = (min_exponent - 1) * 3 / 10,
                       max_exponent10 = max_exponent * 3 / 10;

  OPFORGE_INLINE static T epsilon() { return PowerOfTwo(-kFractionBits); }
  OPFORGE_INLINE static T min() { return PowerOfTwo(min_exponent - 1); }
  OPFORGE_INLINE static T denorm_min() { return min() * epsilon(); }
  OPFORGE_INLINE static T max() {
    return (2 - (2 - kHasInfinity) * epsilon()) * PowerOfTwo(max_exponent - 1);
  }
  OPFORGE_INLINE static T lowest() { return -max(); }
  OPFORGE_INLINE static T infinity() { return BitCast<float>(0x7f800000); }
  OPFORGE_INLINE static T quiet_NaN() { return BitCast<float>(0x7fc00000); }

 private:
  OPFORGE_INLINE static float PowerOfTwo(int exponent) {
    return BitCast<float>((exponent + 127) << 23);
  }
};

}  // namespace detail
}  // namespace opforge

template <>
class std::numeric_limits<opforge::half>
    : public opforge::detail::NarrowLimits<opforge::half, 10, 5> {};
template <>
class std::numeric_limits<opforge::bfloat16>
    : public opforge::detail::NarrowLimits<opforge::bfloat16, 7, 8> {};

#endif  // OPFORGE_BASE_HALF_H_
