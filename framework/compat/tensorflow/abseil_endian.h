// absl::little_endian and absl::big_endian: integers at any address, in a given byte order.

#ifndef OPFORGE_COMPAT_ABSEIL_ENDIAN_H_
#define OPFORGE_COMPAT_ABSEIL_ENDIAN_H_

#include <cstddef>
#include <cstdint>

#define OPFORGE_DEFINE_ACCESS(bits, byte)                                        \
  inline uint##bits##_t Load##bits(const void* from) {                           \
    uint##bits##_t value = 0;                                                    \
    for (size_t i = 0, size = bits / 8; i < size; ++i) {                         \
      value |= uint##bits##_t{static_cast<const uint8_t*>(from)[byte]} << 8 * i; \
    }                                                                            \
    return value;                                                                \
  }                                                                              \
  inline void Store##bits(void* to, uint##bits##_t value) {                      \
    for (size_t i = 0, size = bits / 8; i < size; ++i) {                         \
      static_cast<uint8_t*>(to)[byte] = static_cast<uint8_t>(value >> 8 * i);    \
    }                                                                            \
  }

namespace absl {
inline namespace opforge_compat {

namespace little_endian {
OPFORGE_DEFINE_ACCESS(16, i)
OPFORGE_DEFINE_ACCESS(32, i)
OPFORGE_DEFINE_ACCESS(64, i)
}  // namespace little_endian

namespace big_endian {
OPFORGE_DEFINE_ACCESS(16, size - 1 - i)
OPFORGE_DEFINE_ACCESS(32, size - 1 - i)
OPFORGE_DEFINE_ACCESS(64, size - 1 - i)
}  // namespace big_endian

}  // namespace opforge_compat
}  // namespace absl

#undef OPFORGE_DEFINE_ACCESS

#endif  // OPFORGE_COMPAT_ABSEIL_ENDIAN_H_
