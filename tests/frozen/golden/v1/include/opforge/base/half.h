// The two 16-bit floating-point types. They only store: arithmetic on them is done in float.

#ifndef OPFORGE_BASE_HALF_H_
#define OPFORGE_BASE_HALF_H_

#include <cstdint>
#include <cstring>

#include "opforge/base/macros.h"

namespace opforge {
namespace detail {

template <typename To, typename From>
OPFORGE_HOST_DEVICE To BitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

// Shifts right, to the nearest value and to the even one of two.
OPFORGE_HOST_DEVICE inline uint32_t ShiftAndRound(uint32_t bits, int shift) {
  return (bits + (1u << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

}  // namespace detail

// IEEE 754 binary16.
class half {
 public:
  half() = default;
  OPFORGE_HOST_DEVICE half(float value) {
    const auto bits = detail::BitCast<uint32_t>(value);
    bits_ = static_cast<uint16_t>((bits >> 16 & 0x8000) | Narrow(bits & 0x7fffffff));
  }

  OPFORGE_HOST_DEVICE operator float() const {
    const uint32_t magnitude = bits_ & 0x7fffu;
    const float value = magnitude >= 0x7c00  ? detail::BitCast<float>(magnitude << 13 | 0x7f800000)
                        : magnitude >= 0x400 ? detail::BitCast<float>((magnitude << 13) + kRebias)
                                             : static_cast<float>(magnitude) * 0x1p-24f;
    return (bits_ & 0x8000) != 0 ? -value : value;
  }

 private:
  static constexpr uint32_t kRebias = (127 - 15) << 23;

  OPFORGE_HOST_DEVICE static uint32_t Narrow(uint32_t magnitude) {
    const int exponent = static_cast<int>(magnitude >> 23) - 127;
    if (magnitude > 0x7f800000) return 0x7e00;  // NaN
    if (exponent > 15) return 0x7c00;           // Infinity
    if (exponent >= -14) return detail::ShiftAndRound(magnitude - kRebias, 13);
    if (exponent >= -25)
      return detail::ShiftAndRound((magnitude & 0x7fffff) | 0x800000, -exponent - 1);
    return 0;
  }

  uint16_t bits_;
};

// The upper half of a float.
class bfloat16 {
 public:
  bfloat16() = default;
  OPFORGE_HOST_DEVICE bfloat16(float value) {
    const auto bits = detail::BitCast<uint32_t>(value);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    bits_ = static_cast<uint16_t>(is_nan ? bits >> 16 | 0x40 : detail::ShiftAndRound(bits, 16));
  }

  OPFORGE_HOST_DEVICE operator float() const {
    return detail::BitCast<float>(static_cast<uint32_t>(bits_) << 16);
  }

 private:
  uint16_t bits_;
};

}  // namespace opforge

#endif  // OPFORGE_BASE_HALF_H_
