// Hash64, which is MurmurHash64A. Trained models depend on its values, so they are TensorFlow's.

#ifndef OPFORGE_COMPAT_HASH_H_
#define OPFORGE_COMPAT_HASH_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>

namespace tensorflow {

inline uint64_t Hash64(const char* data, size_t size, uint64_t seed = 0xDECAFCAFFE) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = seed ^ size * kFactor;
  for (size_t at = 0; at < size; at += 8) {
    const bool is_whole = size - at >= 8;
    uint64_t word = 0;
    std::memcpy(&word, data + at, is_whole ? 8 : size - at);
    hash = (hash ^ (is_whole ? fold(word * kFactor) * kFactor : word)) * kFactor;
  }
  return fold(fold(hash) * kFactor);
}
inline uint64_t Hash64(std::string_view text) { return Hash64(text.data(), text.size()); }

inline uint64_t Hash64Combine(uint64_t a, uint64_t b) {
  return a ^ (b + 0x9e3779b97f4a7800 + (a << 10) + (a >> 4));
}
inline uint64_t Hash64CombineUnordered(uint64_t a, uint64_t b) { return a + b; }

using StringPieceHasher = std::hash<std::string_view>;

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_HASH_H_
