// The inner loop of a depthwise convolution, built for each width of vector.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_DEPTHWISE_KERNELS_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_DEPTHWISE_KERNELS_H_

#include <cstdint>

#include "plugins/standard/dense/simd/finish.h"

namespace opforge::standard::dense {

// One row of the output. The input, the filter and the output all have `channels` channels.
template <typename T>
struct DepthwiseRow {
  const T* input;   // The first row under the window that is inside the image.
  const T* filter;  // The row of the filter that lies on it.
  int64_t rows;     // How many of the window's rows are inside the image, which may be 0.
  int64_t row_step;
  int64_t channels;
  // Tap k of output x lies on the input pixel x * stride + k * dilation - before.
  int64_t input_width, output_width, size, stride, dilation, before;
  T* output;
  Finish<T> finish;  // It has no addend.
};

// For float and double.
template <int kBytes, typename T>
void ConvolveDepthwiseRow(const DepthwiseRow<T>& row);

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_DEPTHWISE_KERNELS_H_
