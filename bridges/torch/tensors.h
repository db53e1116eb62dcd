// Converts PyTorch's Python tensors to OF_Tensors. GPU tensors are accessed through their Python
// methods, and CPU tensors through PyTorch's C functions.

#ifndef OPFORGE_BRIDGES_TORCH_TENSORS_H_
#define OPFORGE_BRIDGES_TORCH_TENSORS_H_

#include "client/python/native/binding.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

// Converts tensors for kernel calls on one device. A tensor may be on that device or on the CPU.
class TorchTensors {
 public:
  // `gpu` is an opforge.torch._cuda.Gpu, or None for the CPU.
  explicit TorchTensors(nb::handle gpu);

  OF_Device* device() const { return device_; }

  // Returns a tensor that shares the memory of `value` and keeps `value` alive. The tensor may be
  // released on any thread. An input that is neither `strided` nor `mutable` is copied if it is not
  // dense.
  Tensor Borrow(nb::handle value, const OF_ArgInfo& input) const;

  // Allocates a PyTorch tensor on the GPU with the numeric type and the shape of `tensor`, and
  // points `tensor` at its memory.
  nb::object AllocateOnGpu(OF_Tensor* tensor) const;

 private:
  Tensor BorrowFromGpu(nb::handle value, const OF_ArgInfo& input) const;

  const nb::object gpu_;
  OF_Device* const device_;
};

}  // namespace opforge::python

#endif  // OPFORGE_BRIDGES_TORCH_TENSORS_H_
