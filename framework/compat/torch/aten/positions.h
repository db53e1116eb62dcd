// Reading and writing elements by their positions in row-major order. All the operations that take
// indices or masks come down to these.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_

#include "framework/compat/torch/aten/storage.h"

namespace opforge::aten {

// Returns an int64 tensor on the CPU, in which each element is the dot product of its own
// coordinates with `strides`.
at::Tensor Positions(at::IntArrayRef sizes, at::IntArrayRef strides);

// Adds `indices * stride` to `positions`, broadcasting the indices. Each index must be below
// `size`. A negative index counts from the end if `may_wrap` is set, and is an error otherwise.
void AddIndices(In positions, In indices, int64_t size, int64_t stride, bool may_wrap = false);

// Returns the elements at the positions. The caller must have checked that they are in range.
at::Tensor Take(In self, In positions);

// Broadcasts the values and writes them to the positions, or adds them there if `accumulate` is
// set.
void Put(In self, In positions, In values, bool accumulate);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_POSITIONS_H_
