// The transforms of Winograd's convolution F(4x4, 3x3), built for each width of vector.
//
// It computes a tile of 4 x 4 outputs from 6 x 6 inputs with 36 multiplications for each pair of
// channels, where the plain way takes 144. Along each axis, the filter and the inputs are evaluated
// as polynomials at 0, at plus and minus kNear and kFar, and at infinity.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINOGRAD_KERNELS_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINOGRAD_KERNELS_H_

#include <cstdint>

#include "plugins/standard/dense/simd/finish.h"

namespace opforge::standard::dense::winograd {

inline constexpr int kOutputSide = 4, kInputSide = 6, kPoints = kInputSide * kInputSide;
// Points whose product is near 1 keep rounding errors several times smaller than 1 and 2 do.
inline constexpr float kNear = 0.625f, kFar = 1.5f;

// The 6 x 6 inputs of a tile. Its first pixel is at (top, left), and may be outside the image.
struct InputTile {
  const float* image;
  int64_t height, width, channels, top, left;
};

// The outputs of a tile, of which `rows` and `columns` are inside the image.
struct OutputTile {
  float* first;
  int64_t rows, columns, row_stride, channels;
  Finish<float> finish;
};

// In both, the channels of the 36 points are `point_stride` apart, with room for whole vectors.
template <int kBytes>
void TransformInput(const InputTile& tile, float* points, int64_t point_stride);
template <int kBytes>
void TransformOutput(const float* points, int64_t point_stride, const OutputTile& tile);

}  // namespace opforge::standard::dense::winograd

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_SIMD_WINOGRAD_KERNELS_H_
