// _core.TorchKernel: runs one version of an op on PyTorch's tensors, on one device.

#ifndef OPFORGE_BRIDGES_TORCH_KERNEL_H_
#define OPFORGE_BRIDGES_TORCH_KERNEL_H_

#include "bridges/torch/tensors.h"
#include "client/python/native/kernels.h"

namespace opforge::python {

// A GPU's streams for one call.
struct Streams {
  void* current = nullptr;
  void* standard = nullptr;  // Equals `current` if the call needs no fence.
  bool is_captured = false;  // Whether the call is going into a CUDA graph.
};

class TorchKernel {
 public:
  // Finding a GPU may load more kernels for the op, so the GPU is found before the op is looked up.
  // With `gives_arrays`, results on the CPU are NumPy arrays over OpForge's own memory, so that a
  // result which the kernel allocated as a temporary needs no copy.
  TorchKernel(nb::handle layout, nb::handle gpu, bool gives_arrays);

  const FunctionSignature& signature() const { return signature_; }

  // Takes a value for each parameter of the signature, and returns what the op's operator returns.
  nb::object Run(PyObject* const* values, Streams streams = {});
  // Does the same, given a tuple of the inputs and then the attrs.
  nb::object Run(const nb::tuple& arguments, Streams streams = {});

 private:
  nb::object Call(EagerKernel& kernel, TensorArray* inputs, Streams streams) const;

  const TorchTensors torch_;
  const FunctionSignature signature_;
  KernelFinder kernels_;
  const nb::object increment_version_;
  const bool gives_arrays_;
};

}  // namespace opforge::python

#endif  // OPFORGE_BRIDGES_TORCH_KERNEL_H_
