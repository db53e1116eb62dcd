// Philox: random numbers that do not depend on threads.
//
//   const uint64_t seed = context->random_seed();
//   context->ParallelFor(rows, 10 * columns, [&](int64_t begin, int64_t end) {
//     for (int64_t row = begin; row < end; ++row) {
//       Philox random(seed, row);
//       for (int64_t i = 0; i < columns; ++i) y(row, i) = random.Uniform() < rate ? 0 : x(row, i);
//     }
//   });

#ifndef OPFORGE_RANDOM_H_
#define OPFORGE_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "opforge/base/macros.h"

namespace opforge {

// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011). A seed has
// 2^64 independent streams, and starting a stream costs nothing. Number the streams by row or by
// element, and never by thread. The class also works in GPU code.
class Philox {
 public:
  // The generator makes this many results of Next() at once.
  static constexpr int kBlockWords = 4;

  // Starts a stream, after skipping `block` blocks of it.
  OPFORGE_HOST_DEVICE Philox(uint64_t seed, uint64_t stream, uint64_t block = 0)
      : seed_(seed), stream_(stream), block_(block) {}

  // Returns 32 random bits.
  OPFORGE_HOST_DEVICE uint32_t Next() {
    if (used_ == kBlockWords) Refill();
    return words_[used_++];
  }

  // Returns a float or a double that is uniform in [0, 1).
  template <typename T = float>
  OPFORGE_HOST_DEVICE T Uniform() {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "Use float or double.");
    const uint32_t bits = Next();
    if constexpr (std::is_same_v<T, float>) return static_cast<float>(bits >> 8) * 0x1p-24f;
    return static_cast<T>(static_cast<double>((uint64_t{bits} << 32 | Next()) >> 11) * 0x1p-53);
  }

  // Returns a float or a double from the normal distribution with mean 0 and deviation 1.
  template <typename T = float>
  OPFORGE_HOST_DEVICE T Normal() {
    const T radius = std::sqrt(-2 * std::log(1 - Uniform<T>()));
    return radius * std::cos(static_cast<T>(6.283185307179586) * Uniform<T>());
  }

 private:
  OPFORGE_INLINE static uint32_t Low(uint64_t bits) { return static_cast<uint32_t>(bits); }
  OPFORGE_INLINE static uint32_t High(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }

  OPFORGE_HOST_DEVICE void Refill() {
    uint32_t a = Low(block_), b = High(block_), c = Low(stream_), d = High(stream_);
    uint32_t key0 = Low(seed_), key1 = High(seed_);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
      const uint64_t first = uint64_t{0xD2511F53} * a, second = uint64_t{0xCD9E8D57} * c;
      a = High(second) ^ b ^ key0;
      b = Low(second);
      c = High(first) ^ d ^ key1;
      d = Low(first);
    }
    words_[0] = a, words_[1] = b, words_[2] = c, words_[3] = d;
    used_ = 0;
    ++block_;
  }

  uint64_t seed_, stream_, block_;
  uint32_t words_[kBlockWords] = {};
  int used_ = kBlockWords;
};

}  // namespace opforge

#endif  // OPFORGE_RANDOM_H_
