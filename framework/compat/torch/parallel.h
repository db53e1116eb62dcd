// at::parallel_for and its kin, on the threads of the kernel's call.

#ifndef OPFORGE_COMPAT_TORCH_PARALLEL_H_
#define OPFORGE_COMPAT_TORCH_PARALLEL_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace opforge::aten {

using RangeBody = void (*)(const void* user, int64_t begin, int64_t end);

// Runs `body` on parts of the range in parallel. There is at most one part for each thread, and at
// most one for each `grain` elements, rounded up.
void ParallelFor(int64_t begin, int64_t end, int64_t grain, RangeBody body, const void* user);

}  // namespace opforge::aten

namespace at {

namespace internal {
inline constexpr int64_t GRAIN_SIZE = 32768;
}

int get_num_threads();
int get_thread_num();
bool in_parallel_region();
inline void init_num_threads() {}

inline int64_t divup(int64_t a, int64_t b) { return (a + b - 1) / b; }

template <typename Body>
void parallel_for(int64_t begin, int64_t end, int64_t grain, const Body& body) {
  const auto run = [](const void* user, int64_t first, int64_t last) {
    (*static_cast<const Body*>(user))(first, last);
  };
  opforge::aten::ParallelFor(begin, end, grain, run, &body);
}

// The parts depend only on the range and `grain`, so the result does not depend on the number of
// threads.
template <typename T, typename Body, typename Combine>
T parallel_reduce(int64_t begin, int64_t end, int64_t grain, const T identity, const Body& body,
                  const Combine& combine) {
  constexpr int64_t kMostParts = 64;
  if (begin >= end) return identity;
  const int64_t step = std::max({grain, divup(end - begin, kMostParts), int64_t{1}});
  struct Part {
    T value;
  };
  std::vector<Part> parts(divup(end - begin, step), {identity});
  parallel_for(0, parts.size(), 1, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i)
      parts[i].value = body(begin + i * step, std::min(begin + (i + 1) * step, end), identity);
  });
  T result = identity;
  for (const Part& part : parts) result = combine(result, part.value);
  return result;
}

}  // namespace at

#endif  // OPFORGE_COMPAT_TORCH_PARALLEL_H_
