// The kernels of examples/transformer as a PyTorch extension, written by hand on at::vec with its
// fast exponential.

#include <ATen/ATen.h>
#include <ATen/Dispatch.h>
#include <ATen/Parallel.h>
#include <ATen/cpu/vec/functional.h>
#include <ATen/cpu/vec/vec.h>
#include <torch/library.h>

#include <cmath>
#include <vector>

namespace {

using Floats = at::vec::Vectorized<float>;

// Calls `body(x_row, y_row, columns of y)` for each row, with pointers to float or bfloat16.
template <typename Body>
at::Tensor MapRows(const at::Tensor& x, int64_t columns, Body body) {
  TORCH_CHECK(x.dim() == 2 && x.is_contiguous());
  at::Tensor y = at::empty({x.size(0), columns}, x.options());
  const auto run = [&](auto zero) {
    using T = decltype(zero);
    const T* in = x.const_data_ptr<T>();
    T* out = y.mutable_data_ptr<T>();
    at::parallel_for(0, x.size(0), 1, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) body(in + row * x.size(1), out + row * columns);
    });
  };
  x.scalar_type() == at::kFloat ? run(0.f) : run(at::BFloat16());
  return y;
}

at::Tensor Gelu(const at::Tensor& input) {
  const int64_t columns = input.size(1);
  return MapRows(input, columns, [=](const auto* x, auto* y) {
    at::vec::map(
        [](Floats v) { return v * Floats(0.5f) * (Floats(1) + (v * Floats(M_SQRT1_2)).erf()); }, y,
        x, columns);
  });
}

at::Tensor Softmax(const at::Tensor& input) {
  const int64_t columns = input.size(1);
  return MapRows(input, columns, [=](const auto* x, auto* y) {
    static thread_local std::vector<float> scratch;
    scratch.resize(columns);
    float* powers = scratch.data();
    const Floats largest(
        at::vec::reduce_all([](Floats a, Floats b) { return maximum(a, b); }, x, columns));
    const auto power = [=](Floats v) { return (v - largest).exp_u20(); };
    if constexpr (std::is_same_v<decltype(y), float*>) {
      at::vec::map(power, powers, x, columns);
    } else {
      at::vec::convert(x, powers, columns);
      at::vec::map(power, powers, powers, columns);
    }
    const Floats scale(
        1 / at::vec::reduce_all<float>([](Floats a, Floats b) { return a + b; }, powers, columns));
    at::vec::map([=](Floats v) { return v * scale; }, y, powers, columns);
  });
}

at::Tensor RmsNorm(const at::Tensor& input, const at::Tensor& weight) {
  const int64_t columns = input.size(1);
  return MapRows(input, columns, [&](const auto* x, auto* y) {
    using T = std::remove_pointer_t<decltype(y)>;
    const float squares = at::vec::map_reduce_all<T>(
        [](Floats v) { return v * v; }, [](Floats a, Floats b) { return a + b; }, x, columns);
    const Floats scale(1 / std::sqrt(squares / static_cast<float>(columns) + 1e-6f));
    at::vec::map2([=](Floats v, Floats w) { return v * scale * w; }, y, x,
                  weight.const_data_ptr<T>(), columns);
  });
}

at::Tensor SiluAndMul(const at::Tensor& input) {
  const int64_t columns = input.size(1) / 2;
  return MapRows(input, columns, [=](const auto* x, auto* y) {
    at::vec::map2(
        [](Floats gate, Floats up) { return gate / (Floats(1) + gate.neg().exp_u20()) * up; }, y, x,
        x + columns, columns);
  });
}

}  // namespace

TORCH_LIBRARY(by_hand, m) {
  m.def("gelu", Gelu);
  m.def("row_softmax", Softmax);
  m.def("rms_norm", RmsNorm);
  m.def("silu_and_mul", SiluAndMul);
}
