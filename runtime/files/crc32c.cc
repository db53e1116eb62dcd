#include "runtime/files/crc32c.h"

#include <array>
#include <cstring>

namespace opforge::runtime {
namespace {

constexpr std::array<uint32_t, 256> kRemainders = [] {
  constexpr uint32_t kReflectedPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> remainders = {};
  for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
    uint32_t bits = byte;
    for (int i = 0; i < 8; ++i) bits = bits >> 1 ^ (bits & 1) * kReflectedPolynomial;
    remainders[byte] = bits;
  }
  return remainders;
}();

#ifdef __x86_64__
__attribute__((target("sse4.2"))) uint32_t ExtendWithSse42(uint32_t crc, std::string_view bytes) {
  uint64_t state = ~crc, word = 0;
  for (; bytes.size() >= sizeof(word); bytes.remove_prefix(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    state = __builtin_ia32_crc32di(state, word);
  }
  return ExtendCrc32cPortably(~static_cast<uint32_t>(state), bytes);
}
#endif

}  // namespace

uint32_t ExtendCrc32cPortably(uint32_t crc, std::string_view bytes) {
  uint32_t state = ~crc;
  for (const char byte : bytes)
    state = state >> 8 ^ kRemainders[(state ^ static_cast<uint8_t>(byte)) & 0xff];
  return ~state;
}

uint32_t ExtendCrc32c(uint32_t crc, std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return ExtendWithSse42(crc, bytes);
#endif
  return ExtendCrc32cPortably(crc, bytes);
}

}  // namespace opforge::runtime
