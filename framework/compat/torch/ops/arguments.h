// From the inputs and attrs of an op to the arguments of its function, and back from the results.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_

#include <functional>

#include "framework/compat/torch/ops/function.h"
#include "opforge/sdk/node_info.h"

namespace opforge::aten {

// `tensor_for` gives the tensor for an index among the op's inputs, or among its outputs.
IValues ReadArguments(const Function& function, const NodeInfo& node,
                      const std::function<at::Tensor(const Source& source, int index)>& tensor_for);

// Returns the tensors, numbers, strings and lists of numbers in a result, one for each output.
IValues Leaves(const Function& function, const IValue& result);

// Returns the indices of the output tensors that take the leaves. Throws unless there are `count`.
std::vector<int> ResultIndices(const Function& function, const NodeInfo& node, size_t count);

// Returns a leaf as a tensor. None gives an empty one.
at::Tensor LeafTensor(const IValue& leaf, at::ScalarType type);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_ARGUMENTS_H_
