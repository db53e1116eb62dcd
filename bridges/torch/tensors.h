// The one place where PyTorch's tensors become OF_Tensors, and where PyTorch allocates outputs. It
// uses only PyTorch's public Python methods, so nothing is compiled against libtorch.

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
  int32_t NumThreads() const { return nb::cast<int32_t>(get_num_threads_()); }

  // Lays a tensor over `value`, which the tensor keeps alive. It may be released on any thread. For
  // an input that is neither `strided` nor `mutable`, it is laid over a dense copy if it has to be.
  Tensor Borrow(nb::handle value, const OF_ArgInfo& input) const;

  // Makes a PyTorch tensor with the numeric type and the shape of `tensor`, and lays that over it.
  // `memory` is device(), or null for the CPU.
  nb::object Allocate(OF_Device* memory, OF_Tensor* tensor) const;

 private:
  DataType TypeOf(nb::handle value) const;
  OF_Device* MemoryOf(nb::handle value) const;
  void* DataOf(nb::handle value) const;

  const nb::object gpu_;
  OF_Device* const device_;
  nb::object dtypes_[detail::kNumDataTypes];  // Null where PyTorch has none.
  nb::object empty_, empty_keywords_, cpu_, strided_, get_num_threads_;
  nb::object data_ptr_, dtype_, is_contiguous_, is_cpu_, layout_, shape_,
      stride_;  // Names, interned.
};

}  // namespace opforge::python

#endif  // OPFORGE_BRIDGES_TORCH_TENSORS_H_
