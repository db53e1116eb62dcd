// Functions that pybind11 binds, with each kind of parameter, result and hidden write.

#include <torch/extension.h>

using namespace pybind11::literals;
using torch::Tensor;

namespace {

enum class Mode { kFirst, kLast };

struct Counter {
  int Next() { return ++count; }
  int count = 0;
};

void AddInto(const Tensor& x, double amount, Tensor out) {
  const auto from = x.accessor<float, 1>();
  auto to = out.accessor<float, 1>();
  for (const auto i : c10::irange(x.size(0))) to[i] += from[i] + static_cast<float>(amount);
}

Tensor CountCall(const Tensor& x, const Tensor& counter) {
  ++*counter.data_ptr<int64_t>();
  return x * 2;
}

std::tuple<Tensor, int64_t, double, bool, std::string, std::vector<int>, Tensor> Show(
    const std::optional<Tensor>& maybe, at::IntArrayRef sizes, at::Scalar number,
    at::ScalarType type, std::optional<int> count, const std::vector<std::vector<int>>& nested) {
  const Tensor made = torch::full(sizes, number, type);
  return {made,           count.value_or(-1), number.toDouble(), maybe.has_value(),
          toString(type), nested.at(1),       Tensor()};
}

// The spellings that PyTorch has dropped.
Tensor OldSum(Tensor x) {
  AT_CHECK(!x.type().is_cuda(), "x must be on the CPU");
  if (x.dim() > 0)
    AT_ASSERTM(x.type() == at::CPU(x.type().scalarType()), "x has an odd type");
  else
    AT_ERROR("x has no dimension");
  const at::AutoNonVariableTypeMode guard(true);
  Tensor total = at::zeros(x.type(), {1});
  AT_DISPATCH_ALL_TYPES_AND_HALF(x.type(), "old_sum", [&] {
    for (int64_t i = 0; i < x.numel(); ++i)
      total.data<scalar_t>()[0] += x.contiguous().data<scalar_t>()[i];
  });
  return total;
}

Tensor SquaresOnThreads(int64_t count, bool fails) {
  const Tensor squares = torch::zeros(count, torch::kLong);
  at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
    TORCH_CHECK(!fails || end < count, "the part from ", begin, " refused")
    squares.slice(0, begin, end) = torch::arange(begin, end).pow(2);
  });
  Tensor doubled;
  std::thread([&] { doubled = squares * 2; }).join();
  return doubled;
}

Tensor Previous(const Tensor& x) {
  static Tensor kept = torch::zeros_like(x);
  return std::exchange(kept, x + 0);
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.doc() = "Test functions.";
  m.attr("LIMIT") = py::int_(7);
  py::enum_<Mode>(m, "Mode")
      .value("FIRST", Mode::kFirst)
      .value("LAST", Mode::kLast)
      .export_values();
  py::class_<Counter>(m, "Counter").def(py::init<>()).def("next", &Counter::Next);
  m.def("peek", [](const Counter& counter) { return counter.count; });

  m.def("add_into", &AddInto, py::call_guard<py::gil_scoped_release>());
  m.def("count_call", &CountCall);
  m.def("show", &Show, "maybe"_a, "sizes"_a, "number"_a, "type"_a, "count"_a = py::none(),
        "nested"_a = std::vector<std::vector<int>>{{}, {5}});
  m.def("old_sum", &OldSum);
  m.def("squares_on_threads", &SquaresOnThreads);
  m.def("previous", &Previous);
  m.def("row", [](const Tensor& x, Mode mode) { return x[mode == Mode::kFirst ? 0 : -1]; });
  m.def("row", [](const std::string& text) { return py::bytes(text + '\0'); });
  m.def("same", [](Tensor x) { return x; });
  m.def("turned", [](const Tensor& x) { return torch::empty_like(x).copy_(x).t(); });
  m.def("scaled_rows", [](const Tensor& x) {
    std::vector<Tensor> rows;
    for (const Tensor& row : x.unbind()) rows.push_back(row * static_cast<int64_t>(rows.size()));
    return rows;
  });
  m.def("by_name", [](const c10::Dict<std::string, Tensor>& tensors) {
    return std::map<std::string, Tensor>{{"twice", tensors.at("x") * 2}};
  });
  m.def("fill_range",
        [](Tensor& out, int64_t count) { out.resize_(count).copy_(torch::arange(count)); });
  m.def("scale_in_place", [](const Tensor& x, const Tensor& factor) { return x.mul_(factor); });
  m.def("sigmoid", [](const Tensor& x) { return at::sigmoid(x) + 1; });
  m.def("distance", [](float x) { return abs(x); });
  m.def("cos", [](const Tensor& x) { return at::cos(x) + 1; });
  m.def("noise_2d", [](int64_t count) { return torch::rand({2, count}); });
  m.def("draw", [](int64_t count) {
    return std::vector({torch::randperm(count), torch::rand(count, torch::kDouble),
                        torch::randint(3, 50, count), torch::randint(int64_t{1} << 40, count)});
  });
  m.def("sample", [](const Tensor& weights, int64_t count) {
    return std::vector({torch::randn(count), weights.multinomial(count, true),
                        weights.expand({count, -1}).multinomial(2).select(1, 0)});
  });
  m.def_submodule("inner").def("answer", [] { return 42; });
}
