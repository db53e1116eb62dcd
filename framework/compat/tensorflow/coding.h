// Integers as bytes: little-endian of a fixed width, or seven bits to a byte.

#ifndef OPFORGE_COMPAT_CODING_H_
#define OPFORGE_COMPAT_CODING_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tensorflow::core {

inline constexpr int kMaxVarint32Bytes = 5;
inline constexpr int kMaxVarint64Bytes = 10;

#define OPFORGE_DEFINE_FIXED(bits)                                                                \
  inline void EncodeFixed##bits(char* out, uint##bits##_t n) { std::memcpy(out, &n, sizeof(n)); } \
  inline void PutFixed##bits(std::string* out, uint##bits##_t n) {                                \
    out->append(reinterpret_cast<const char*>(&n), sizeof(n));                                    \
  }                                                                                               \
  inline uint##bits##_t DecodeFixed##bits(const char* bytes) {                                    \
    uint##bits##_t n = 0;                                                                         \
    return std::memcpy(&n, bytes, sizeof(n)), n;                                                  \
  }
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
OPFORGE_DEFINE_FIXED(16)
OPFORGE_DEFINE_FIXED(32)
OPFORGE_DEFINE_FIXED(64)
#undef OPFORGE_DEFINE_FIXED

inline void PutVarint64(std::string* out, uint64_t n) {
  for (; n >= 128; n >>= 7) *out += static_cast<char>(n | 128);
  *out += static_cast<char>(n);
}
inline void PutVarint32(std::string* out, uint32_t n) { PutVarint64(out, n); }
inline int VarintLength(uint64_t n) { return (70 - __builtin_clzll(n | 1)) / 7; }

// GetVarint64 and GetVarint32 consume a number from the front of `bytes`, if it is complete.
template <typename Unsigned>
bool GetVarint64(std::string_view* bytes, Unsigned* n) {
  *n = 0;
  for (size_t i = 0; i < bytes->size() && 7 * i < 8 * sizeof(Unsigned); ++i) {
    *n |= static_cast<Unsigned>((*bytes)[i] & 127) << 7 * i;
    if (((*bytes)[i] & 128) == 0) return bytes->remove_prefix(i + 1), true;
  }
  return false;
}
inline bool GetVarint32(std::string_view* bytes, uint32_t* n) { return GetVarint64(bytes, n); }

}  // namespace tensorflow::core

#endif  // OPFORGE_COMPAT_CODING_H_
