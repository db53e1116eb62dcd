// Philox 4x32-10 (Salmon and others, 2011), seeded so that an op draws what it drew in TensorFlow.

#ifndef OPFORGE_COMPAT_RANDOM_H_
#define OPFORGE_COMPAT_RANDOM_H_

#include <sys/random.h>

#include <array>
#include <cstdint>
#include <mutex>

#include "opforge/compat/op_kernel.h"
#include "opforge/random.h"

namespace tensorflow {
namespace random {

inline uint64_t New64() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) == 0) return bits;
  throw opforge::Error(errors::Unavailable("the system gave no random seed"));
}

// Each call gives four numbers.
class PhiloxRandom {
 public:
  using ResultElementType = uint32_t;
  using ResultType = std::array<uint32_t, 4>;
  static constexpr int kResultElementCount = 4;
  static constexpr int kElementCost = 10;

  PhiloxRandom() = default;
  explicit PhiloxRandom(uint64_t seed, uint64_t stream = 0) : key_(seed), high_(stream) {}

  void Skip(uint64_t calls) { high_ += __builtin_add_overflow(low_, calls, &low_); }

  ResultType operator()() {
    opforge::Philox block(key_, high_, low_);
    Skip(1);
    return {block.Next(), block.Next(), block.Next(), block.Next()};
  }

 private:
  uint64_t key_ = 0;
  uint64_t low_ = 0;  // With high_, the counter.
  uint64_t high_ = 0;
};

// Return a number in [0, 1) that is made from the low bits.
inline float Uint32ToFloat(uint32_t bits) { return static_cast<float>(bits & 0x7fffff) * 0x1p-23f; }
inline double Uint64ToDouble(uint32_t high, uint32_t low) {
  return static_cast<double>(uint64_t{high & 0xfffff} << 32 | low) * 0x1p-52;
}

// Draws one number at a time from a generator that it borrows.
class SimplePhilox {
 public:
  explicit SimplePhilox(PhiloxRandom* generator) : generator_(generator) {}

  uint32_t Rand32() {
    if (used_ % 4 == 0) drawn_ = (*generator_)();
    return drawn_[used_++ % 4];
  }
  uint64_t Rand64() {
    const uint32_t low = Rand32();
    return uint64_t{Rand32()} << 32 | low;
  }
  float RandFloat() { return Uint32ToFloat(Rand32()); }
  double RandDouble() {
    const uint32_t high = Rand32();
    return Uint64ToDouble(high, Rand32());
  }

  // In [0, n), with no bias.
  uint32_t Uniform(uint32_t n) { return Below(n, &SimplePhilox::Rand32); }
  uint64_t Uniform64(uint64_t n) { return Below(n, &SimplePhilox::Rand64); }
  bool OneIn(uint32_t n) { return Uniform(n) == 0; }
  // Picks a bit count uniformly in [0, max_bits], and returns that many random bits.
  uint32_t Skewed(int max_bits) {
    const uint32_t bits = Rand32() % (max_bits + 1);
    return Rand32() & static_cast<uint32_t>((uint64_t{1} << bits) - 1);
  }

 private:
  template <typename Unsigned>
  Unsigned Below(Unsigned n, Unsigned (SimplePhilox::*draw)()) {
    Unsigned bits = (this->*draw)();
    if (n == 0) return 0;
    const Unsigned surplus = (Unsigned{0} - n) % n;  // Values below this would cause a bias.
    while (bits < surplus) bits = (this->*draw)();
    return bits % n;
  }

  PhiloxRandom* generator_;
  PhiloxRandom::ResultType drawn_ = {};
  uint32_t used_ = 0;
};

}  // namespace random

// A kernel's generator. Each call reserves its own range of the sequence.
class GuardedPhiloxRandom {
 public:
  // From the attrs "seed" and "seed2".
  Status Init(OpKernelConstruction* context) {
    int64_t seed = 0, seed2 = 0;
    TF_RETURN_IF_ERROR(context->GetAttr("seed", &seed));
    TF_RETURN_IF_ERROR(context->GetAttr("seed2", &seed2));
    Init(seed, seed2);
    return OkStatus();
  }
  // Two zeros ask for random seeds.
  void Init(int64_t seed, int64_t seed2) {
    is_seeded_ = seed != 0 || seed2 != 0;
    generator_ = random::PhiloxRandom(seed, seed2);
  }

  random::PhiloxRandom ReserveSamples128(int64_t count) {
    // Ask the system each time. Cached seeds would be shared by the children of a fork.
    if (!is_seeded_) return random::PhiloxRandom(random::New64(), random::New64());
    const std::lock_guard<std::mutex> lock(mutex_);
    const random::PhiloxRandom start = generator_;
    generator_.Skip(count);
    return start;
  }
  random::PhiloxRandom ReserveSamples32(int64_t count) {
    return ReserveSamples128((count + 3) / 4);
  }
  random::PhiloxRandom ReserveRandomOutputs(int64_t count, int draws_for_each) {
    return ReserveSamples128(count * draws_for_each);
  }

 private:
  bool is_seeded_ = false;
  std::mutex mutex_;
  random::PhiloxRandom generator_;
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_RANDOM_H_
