// Functions that count on some detail of PyTorch's behaviour.

#include <torch/extension.h>

using torch::Tensor;

namespace {

Tensor kept;
int64_t num_calls = 0;

// It loses counts if two calls overlap.
int64_t CountSlowly() {
  const int64_t before = num_calls;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return num_calls = before + 1;
}

// Returns once two calls are inside it.
void Meet() {
  static std::atomic<int> num_arrived = 0;
  for (++num_arrived; num_arrived % 2 != 0;) std::this_thread::yield();
}

Tensor DoubleByPointer(const Tensor& x) {
  const Tensor y = x.detach().clone();
  for (int64_t i = 0; i < y.numel(); ++i) y.data_ptr<float>()[i] *= 2;
  return y;
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("swap_kept", [](const Tensor& x) { return std::exchange(kept, x); });
  m.def("keep", [](const Tensor& x) { kept = x; });
  m.def("times_kept", [](const Tensor& x) { return x * kept; });
  m.def("grad_state", [](const Tensor& x) {
    return std::make_tuple(x.requires_grad(), at::GradMode::is_enabled());
  });
  m.def("step", [](const Tensor& weight, const Tensor& change) {
    weight.data().add_(change);
    const torch::NoGradGuard guard;
    weight.add_(change);
  });
  m.def("cube", torch::wrap_pybind_function([](const Tensor& x) { return x * x * x; }));
  m.def("counted_cube", [](const Tensor& x) { return ++num_calls, x * x * x; });
  m.def("scale", [](const Tensor& x, double factor) { return x * factor; });
  m.def("scale", [](const Tensor& x, const Tensor& factor) { return x * factor; });
  m.def("kind", [](const Tensor& /*x*/) { return "tensor"; });
  m.def("kind", [](const std::vector<int64_t>& /*x*/) { return "integers"; });
  m.def("kind", [](const std::vector<Tensor>& /*x*/) { return "tensors"; });
  m.def("difference", [](int a, size_t b) { return b - a; });
  m.def("tenth", [] { return torch::ones(1, torch::kLong) / 10 + torch::zeros(1); });
  m.def("fill_seven", [](const Tensor& x) { x.fill_(7); });
  m.def("copy_into", [](const Tensor& out, const Tensor& x) { out.resize_(x.sizes()).copy_(x); });
  m.def("replace", [](const Tensor& x) { x.set_(torch::ones(2)); });
  m.def("triple_and_read", [](const Tensor& a, const Tensor& b) { return a.mul_(3), b * 1; });
  m.def("result_and_view", [](const Tensor& x) {
    const Tensor y = x * 2;
    return std::make_tuple(y, y.view(-1));
  });
  m.def("poke", [](const Tensor& x) { return ++*x.data_ptr<float>(), x * 1; });
  m.def("times_calls", [](const Tensor& x) {
    static int count = 0;
    return x * ++count;
  });
  m.def("count_slowly", &CountSlowly);
  m.def("meet", &Meet, py::call_guard<py::gil_scoped_release>());
  m.def("meet_after_release", [] {
    const py::gil_scoped_release release;
    Meet();
  });
}

TORCH_LIBRARY(habits, m) { m.def("double_by_pointer(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(habits, CPU, m) { m.impl("double_by_pointer", &DoubleByPointer); }
TORCH_LIBRARY_IMPL(habits, Meta, m) {
  m.impl("double_by_pointer", [](const Tensor& x) { return at::empty_like(x); });
}
