// How large the numbers of an image are, which decides whether a shortcut keeps its results right.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_MAGNITUDES_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_MAGNITUDES_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/scratch.h"

namespace opforge::standard::dense {

// Returns the largest absolute value among each pixel's channels. A NaN counts as infinite.
Scratch<float> PixelMagnitudes(OpKernelContext* context, const float* input, int64_t pixels,
                               int64_t channels);

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_MAGNITUDES_H_
