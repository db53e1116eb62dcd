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

// Returns the one device of the operands. A number, or a CPU tensor with no dimension, fits any.
at::Device CommonDevice(std::initializer_list<Operand> operands);

// Fails if the result is of a higher kind than `out`, as a float is for an integer.
void CheckFits(at::ScalarType result, at::ScalarType out);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_ATEN_PROMOTION_H_
