// Reading and writing elements by their positions in row-major order. All the operations that take
// indices or masks come down to these.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_

#include "framework/compat/torch/aten/storage.h"

namespace opforge::aten {

// Returns an int64 tensor on the CPU, in which each element is its index times the strides.
at::Tensor Positions(at::IntArrayRef sizes, at::IntArrayRef strides);

// Adds `indices`, which are broadcast, times `stride` to the positions. Each index must be below
// `size`. Only with `may_wrap` does a negative one count from the end.
void AddIndices(In positions, In indices, int64_t size, int64_t stride, bool may_wrap = false);

// Returns the elements at the positions, which have been checked.
at::Tensor Take(In self, In positions);

// Writes the values, which are broadcast, to the positions, or adds them there.
void Put(In self, In positions, In values, bool accumulate);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_
