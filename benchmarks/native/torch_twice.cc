// user_ops/twice.cc as it is written for PyTorch, with its gradient in C++ too.

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor Twice(const at::Tensor& given) {
  const at::Tensor input = given.contiguous();
  at::Tensor output = at::empty(input.sizes(), input.options());
  const float* x = input.const_data_ptr<float>();
  float* y = output.mutable_data_ptr<float>();
  const int64_t size = input.numel();
  for (int64_t i = 0; i < size; ++i) y[i] = 2 * x[i];
  return output;
}

struct TwiceFunction : torch::autograd::Function<TwiceFunction> {
  static at::Tensor forward(AutogradContext*, const at::Tensor& x) { return Twice(x); }
  static variable_list backward(AutogradContext*, variable_list grads) { return {apply(grads[0])}; }
};

at::Tensor TwiceAndRecord(const at::Tensor& x) {
  return x.requires_grad() ? TwiceFunction::apply(x) : Twice(x);
}

}  // namespace

TORCH_LIBRARY(native, m) {
  m.def("twice(Tensor x) -> Tensor");
  m.impl("twice", c10::DispatchKey::CPU, Twice);
  m.impl("twice", c10::DispatchKey::Autograd, TwiceAndRecord);
  // The kernel for autograd above would run on the compiler's fake tensors.
  m.def("twice_to_trace(Tensor x) -> Tensor");
  m.impl("twice_to_trace", c10::DispatchKey::CPU, Twice);
}
