// An extension as one is written for PyTorch. Nothing in this file knows of OpForge.
//
// It smooths each row: y[t] = y[t - 1] + rate * (x[t] - y[t - 1]).

#include <torch/extension.h>

namespace {

// Runs the filter over each row. Running it from the end is its transpose, and so its gradient.
torch::Tensor Filter(const torch::Tensor& rows, double rate, bool from_the_end) {
  TORCH_CHECK(rows.dim() == 2, "expected a matrix, but got the shape ", rows.sizes());
  torch::Tensor result = torch::empty(rows.sizes(), rows.options());
  AT_DISPATCH_FLOATING_TYPES(rows.scalar_type(), "smooth", [&] {
    const auto x = rows.accessor<scalar_t, 2>();
    auto y = result.accessor<scalar_t, 2>();
    const auto share = static_cast<scalar_t>(rate);
    const int64_t length = x.size(1);
    at::parallel_for(0, x.size(0), 16, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        scalar_t level = 0;
        for (int64_t step = 0; step < length; ++step) {
          const int64_t t = from_the_end ? length - 1 - step : step;
          y[row][t] = level += share * (x[row][t] - level);
        }
      }
    });
  });
  return result;
}

torch::Tensor Smooth(const torch::Tensor& x, double rate) { return Filter(x, rate, false); }

torch::Tensor SmoothBackward(const torch::Tensor& grad, double rate) {
  return Filter(grad, rate, true);
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("smooth", &Smooth, "Smooths each row.", py::arg("x"), py::arg("rate") = 0.5);
  m.def("smooth_backward", &SmoothBackward, py::arg("grad"), py::arg("rate"));
}
