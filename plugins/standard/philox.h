// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011). Any part of
// its stream can be computed on its own, so threads share out a tensor without changing its values.

#ifndef OPFORGE_PLUGINS_STANDARD_PHILOX_H_
#define OPFORGE_PLUGINS_STANDARD_PHILOX_H_

#include <array>
#include <cstdint>

namespace opforge::standard {

class Philox {
 public:
  static constexpr int kBlockWords = 4;

  // Starts at this block of the stream that the seeds choose.
  Philox(uint64_t seed, uint64_t seed2, uint64_t block)
      : seed_(seed), seed2_(seed2), block_(block) {}

  uint32_t Next() {
    if (used_ == kBlockWords) Refill();
    return words_[used_++];
  }

 private:
  static uint32_t Low(uint64_t bits) { return static_cast<uint32_t>(bits); }
  static uint32_t High(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

  void Refill() {
    uint32_t a = Low(block_), b = High(block_), c = Low(seed2_), d = High(seed2_);
    uint32_t key0 = Low(seed_), key1 = High(seed_);
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
      const uint64_t first = uint64_t{0xD2511F53} * a, second = uint64_t{0xCD9E8D57} * c;
      a = High(second) ^ b ^ key0;
      b = Low(second);
      c = High(first) ^ d ^ key1;
      d = Low(first);
    }
    words_ = {a, b, c, d};
    used_ = 0;
    ++block_;
  }

  uint64_t seed_, seed2_, block_;
  std::array<uint32_t, kBlockWords> words_ = {};
  int used_ = kBlockWords;
};

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_PHILOX_H_
