// Fold: combines the elements of an array in an order that vectorises and never varies.

#ifndef OPFORGE_PLUGINS_STANDARD_FOLD_H_
#define OPFORGE_PLUGINS_STANDARD_FOLD_H_

#include <cstdint>

namespace opforge::standard {

// `count` must be positive.
template <typename Combine, typename T>
T Fold(const T* x, int64_t count) {
  // Enough independent results to hide the latency of an addition.
  constexpr int64_t kLanes = 32;
  T result = x[0];
  int64_t done = 1;
  if (count >= kLanes) {
    T lanes[kLanes];
#pragma omp simd
    for (int64_t i = 0; i < kLanes; ++i) lanes[i] = x[i];
    for (done = kLanes; done + kLanes <= count; done += kLanes) {
#pragma omp simd
      for (int64_t i = 0; i < kLanes; ++i) lanes[i] = Combine()(lanes[i], x[done + i]);
    }
#pragma GCC unroll 5
    for (int64_t width = kLanes / 2; width > 0; width /= 2) {
      for (int64_t i = 0; i < width; ++i) lanes[i] = Combine()(lanes[i], lanes[i + width]);
    }
    result = lanes[0];
  }
  for (; done < count; ++done) result = Combine()(result, x[done]);
  return result;
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_FOLD_H_
