// A kernel's call on PyTorch's CPU tensors and on PyTorch's threads. None of this needs Python.

#ifndef OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_
#define OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_

#include "bridges/torch/shim/shim.h"
#include "opforge/base/tensor.h"
#include "opforge/c/kernel.h"

namespace opforge::bridges::torch {

// Lays a tensor over PyTorch's, which it keeps alive. It is laid over a dense copy if the input is
// neither `strided` nor `mutable` and the elements are not dense, or if they are not aligned.
// Throws an Error for a tensor that is sparse, is not on the CPU or has a type that OpForge lacks.
Tensor Borrow(TorchTensor* tensor, const OF_ArgInfo& input);

// Has PyTorch allocate a dense tensor with the type and the shape of `tensor`, and lays that over
// it. Any thread may call this.
OwnedTensor Allocate(OF_Tensor* tensor);

// The options for a call whose mutable inputs change in place, and whose parallel loops run on
// PyTorch's threads. A second pool would fight those for the cores, as they spin after their work.
OF_CallOptions CallOptions();

}  // namespace opforge::bridges::torch

#endif  // OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_
