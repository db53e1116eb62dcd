// Finish: what an inner loop does to its sums while they are still in registers.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_FINISH_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_FINISH_H_

namespace opforge::standard::dense {

// A result is its sum plus the bias and the addend, limited to the range from `low` to `high`.
template <typename T>
struct Finish {
  const T* bias;    // One for each column or channel, or null.
  const T* addend;  // Laid out as the results are, or null. It may be the results' own memory.
  T low, high;
};

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_FINISH_H_
