// The seeds of random ops whose caller gives none.

#ifndef OPFORGE_FRAMEWORK_HOST_SEEDS_H_
#define OPFORGE_FRAMEWORK_HOST_SEEDS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace opforge::host {

// With a seed, the draws that follow are repeatable. With no seed, each draw comes from the system.
void SetProcessSeed(std::optional<uint64_t> seed);

// Derives the independent seed with this index from `seed`.
uint64_t SplitSeed(uint64_t seed, uint64_t index);

// Each node of a graph has its own sequence of seeds, so the order in which threads run the nodes
// does not matter. Calls with no graph share one sequence. Safe to use from many threads.
class SeedSequence {
 public:
  // `node_name` is empty for a call with no graph. Throws an Error if the system gives no seed.
  uint64_t Draw(std::string_view node_name);

 private:
  uint32_t times_seeded_ = 0;  // When the process is seeded again, the sequence starts again.
  uint64_t draws_ = 0;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SEEDS_H_
