// Converts an op's inputs and attrs to the arguments of its function, and the function's results to
// the op's outputs.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_

#include <functional>

#include "framework/compat/torch/ops/function.h"
#include "opforge/sdk/node_info.h"

namespace opforge::aten {

// Returns the function's arguments. `tensor_for` returns the tensor for the op's input with the
// given index, or for its output if the source is an output.
IValues ReadArguments(const Function& function, const NodeInfo& node,
                      const std::function<at::Tensor(const Source& source, int index)>& tensor_for);

// Flattens a result into its leaves, one for each output of the op. A leaf is a tensor, a number, a
// string or a list of numbers.
IValues Leaves(const Function& function, const IValue& result);

// Returns the indices of the outputs that receive the leaves. Throws unless there are exactly
// `count` such outputs.
std::vector<int> ResultIndices(const Function& function, const NodeInfo& node, size_t count);

// Returns a leaf as a tensor. None becomes an empty tensor.
at::Tensor LeafTensor(const IValue& leaf, at::ScalarType type);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_
