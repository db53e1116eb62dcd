// PyTorch's rules for the type and the device of a result.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_PROMOTION_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_PROMOTION_H_

#include "framework/compat/torch/aten/storage.h"

namespace opforge::aten {

// Returns the default type of this type's kind: bool, int64, float32 or complex64.
at::ScalarType UsualType(at::ScalarType type);

// Returns the type itself, or float32 for integers and bool.
at::ScalarType FloatingFor(at::ScalarType type);

// Returns the type that the standard ops compute in for a result of this type.
at::ScalarType WorkingType(at::ScalarType type);

// Returns a number as a tensor with no dimension, or a tensor converted to these options.
at::Tensor AsTensor(Operand operand, at::TensorOptions options);

// Returns the device that the operands share, and throws if their devices differ. Numbers and CPU
// tensors of rank 0 are accepted with any device.
at::Device CommonDevice(std::initializer_list<Operand> operands);

// Throws if `result` is of a higher kind than `out`. The kinds, from the lowest, are bool, integer,
// real and complex.
void CheckFits(at::ScalarType result, at::ScalarType out);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_PROMOTION_H_
