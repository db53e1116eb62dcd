// The inner loops that reduce windows of an image to pixels, built for each width of vector.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINDOW_KERNELS_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINDOW_KERNELS_H_

#include <cstdint>

namespace opforge::standard::dense {

// Evenly spaced places along one axis of a window. `count` may be 0.
struct Taps {
  int64_t first;
  int64_t count;
};

// One window for each pixel of a row. Channel c of the tap (i, j) of pixel x lies at the offset
// rows.first + i * row_step + columns[x].first + j * column_step + c.
struct WindowRow {
  Taps rows;
  int64_t row_step;
  const Taps* columns;
  int64_t column_step;
  int64_t pixels;
  int64_t pixel_step;
  int64_t channels;
};

// An `image` is addressed by taps, and a `row` by pixels. NaN counts as the largest value, and the
// first of a window's equal maxima as its maximum.
template <typename T>
struct WindowKernels {
  using Reduce = void (*)(const WindowRow& windows, const T* image, T* row);
  using Route = void (*)(const WindowRow& windows, const T* image, const T* from, T* to);

  Reduce sum;
  Reduce add_sum;  // Adds to what `row` holds.
  Reduce mean;
  Reduce max;
  // From a row to an image: each pixel goes to the tap where `image` has its maximum, and zero to
  // the window's other taps.
  Route put_at_max;
  Route add_at_max;
  // From an image to a row: each pixel comes from the tap where `image` has its maximum.
  Route take_at_max;
};

// For float and double.
template <int kBytes, typename T>
WindowKernels<T> WindowKernelsFor();

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINDOW_KERNELS_H_
