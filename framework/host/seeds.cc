#include "framework/host/seeds.h"

#include <unistd.h>

#include <utility>

#include "framework/host/registry/process_lock.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// These are guarded by ProcessLock::kRegistries.
std::optional<uint64_t> process_seed;
uint32_t times_seeded = 0;
uint64_t eager_draws = 0;

}  // namespace

void SetProcessSeed(std::optional<uint64_t> seed) {
  const ProcessLock lock(ProcessLock::kRegistries);
  process_seed = seed;
  ++times_seeded;
  eager_draws = 0;
}

// `mix` is the output function of SplitMix64. It is applied to the seed first, so that the
// sequences of neighbouring seeds are unrelated.
uint64_t SplitSeed(uint64_t seed, uint64_t index) {
  const auto mix = [](uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  };
  return mix(mix(seed) + (index + 1) * 0x9e3779b97f4a7c15);
}

uint64_t SeedSequence::Draw(std::string_view node_name) {
  uint64_t seed = 0;
  const ProcessLock lock(ProcessLock::kRegistries);
  if (!process_seed.has_value()) {
    // Ask the system each time. A cached seed would be shared by the children of a fork.
    if (getentropy(&seed, sizeof(seed)) == 0) return seed;
    throw Error(errors::Unavailable("the system gave no random seed: call opforge.set_seed"));
  }
  seed = *process_seed;
  if (node_name.empty()) return SplitSeed(seed, eager_draws++);
  for (const unsigned char c : node_name) seed = SplitSeed(seed, c);
  if (std::exchange(times_seeded_, times_seeded) != times_seeded) draws_ = 0;
  return SplitSeed(seed, draws_++);
}

}  // namespace opforge::host
