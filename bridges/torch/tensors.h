// Where PyTorch's Python tensors become OF_Tensors. Those on a GPU are reached through their Python
// methods, and those on the CPU through PyTorch's C functions.

#ifndef OPFORGE_BRIDGES_TORCH_TENSORS_H_
#define OPFORGE_BRIDGES_TORCH_TENSORS_H_

#include "client/python/native/binding.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// For the calls of kernels on one device. Their tensors may be there, or on the CPU.
class TorchTensors {
 public:
  // `gpu` is an opforge.torch._cuda.Gpu, or None for the CPU.
  explicit TorchTensors(nb::handle gpu);

  OF_Device* device() const { return device_; }

  // Lays a tensor over `value`, which the tensor keeps alive. It may be released on any thread. For
  // an input that is neither `strided` nor `mutable`, it is laid over a dense copy if it has to be.
  Tensor Borrow(nb::handle value, const OF_ArgInfo& input) const;

  // Makes a PyTorch tensor on the GPU with the numeric type and the shape of `tensor`, and lays
  // that over it.
  nb::object AllocateOnGpu(OF_Tensor* tensor) const;

 private:
  Tensor BorrowFromGpu(nb::handle value, const OF_ArgInfo& input) const;

  const nb::object gpu_;
  OF_Device* const device_;
};

}  // namespace opforge::python

#endif  // OPFORGE_BRIDGES_TORCH_TENSORS_H_
