// A 3 x 3 convolution by Winograd's method, which ../simd/winograd_kernels.h describes.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_WINOGRAD_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_WINOGRAD_H_

#include <vector>

#include "opforge/op.h"
#include "plugins/standard/dense/convolve.h"
#include "plugins/standard/dense/fused/packed_matrices.h"

namespace opforge::standard::dense::winograd {

// Whether the method applies and is the quicker one. The answer does not depend on the batch.
bool Suits(const Convolution& conv);

// Returns whether the method is accurate for each image of the batch. It mixes all the inputs of a
// tile, so an infinite, NaN or far larger input would spoil outputs that do not depend on it.
std::vector<bool> AreAccurate(OpKernelContext* context, const Convolution& conv,
                              const float* input);

// Returns a matrix for each point, which together take four times the filter's memory.
PackedMatrices PackFilter(OpKernelContext* context, const Convolution& conv, const float* filter,
                          const float* scale);

void Convolve(OpKernelContext* context, const Convolution& conv, const float* input,
              const PackedMatrices& filter, const Epilogue& epilogue, float* output);

}  // namespace opforge::standard::dense::winograd

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_FUSED_WINOGRAD_H_
