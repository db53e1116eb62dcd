// The one place where PyTorch's tensors become OF_Tensors, and where PyTorch allocates outputs. It
// uses only PyTorch's public Python methods, so nothing is compiled against libtorch.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_TORCH_TENSORS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_TORCH_TENSORS_H_

#include "client/python/native/binding.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

class TorchTensors {
 public:
  // Imports PyTorch.
  TorchTensors();

  // Lays a tensor over `value`, or over a dense copy if it is strided. The tensor keeps that alive,
  // and may be released on any thread.
  Tensor Borrow(nb::handle value) const;

  // Makes a PyTorch tensor with the type and shape of `tensor`, and sets `data` to its memory.
  nb::object Allocate(const Tensor& tensor, void** data) const;

  // The threads and the stream that PyTorch's own ops would use now.
  void Configure(OF_CallOptions* options) const;

 private:
  DataType TypeOf(nb::handle value) const;
  void* DataOf(nb::handle value) const;

  nb::object dtypes_[detail::kNumDataTypes];  // Null where PyTorch has none.
  nb::object empty_, empty_keywords_, cpu_, get_num_threads_;
  nb::object data_ptr_, dtype_, is_contiguous_, is_cpu_, shape_;  // Names, interned.
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_TORCH_TENSORS_H_
