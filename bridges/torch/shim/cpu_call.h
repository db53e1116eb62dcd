// A kernel's call on PyTorch's CPU tensors and on PyTorch's threads. None of this needs Python.

#ifndef OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_
#define OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_

#include "bridges/torch/shim/shim.h"
#include "opforge/base/tensor.h"
#include "opforge/c/kernel.h"

namespace opforge::bridges::torch {

// Returns a tensor that shares the memory of PyTorch's tensor, and keeps that tensor alive. The
// elements are copied if they are not aligned, or if they are not dense and the input is neither
// `strided` nor `mutable`. Throws an Error for a tensor that is sparse, is not on the CPU or has a
// type that OpForge lacks.
Tensor Borrow(TorchTensor* tensor, const OF_ArgInfo& input);

// Has PyTorch allocate a dense tensor with the type and the shape of `tensor`, and points `tensor`
// at its memory. Any thread may call this.
OwnedTensor Allocate(OF_Tensor* tensor);

// The options for a call whose mutable inputs change in place, and whose parallel loops run on
// PyTorch's threads. A second thread pool would compete for the cores, because PyTorch's threads
// spin after their work.
OF_CallOptions CallOptions();

}  // namespace opforge::bridges::torch

#endif  // OPFORGE_BRIDGES_TORCH_SHIM_CPU_CALL_H_
