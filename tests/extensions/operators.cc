// Operators with schemas: TORCH_LIBRARY, RegisterOperators, autograd functions and the stable ABI.

#include <ATen/autocast_mode.h>
#include <Python.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/csrc/stable/library.h>
#include <torch/script.h>

using torch::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

PyMODINIT_FUNC PyInit_operators() {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "operators", nullptr, -1, nullptr};
  return PyModule_Create(&definition);
}

namespace {

// Returns factor * x * x, and where x is positive. It reads pointers, so ATen knows no gradient.
std::tuple<Tensor, Tensor> SquareOnCpu(const Tensor& x, double factor) {
  const Tensor dense = x.contiguous(), y = torch::empty_like(dense);
  AT_DISPATCH_V2(x.scalar_type(), "square", AT_WRAP([&] {
                   const scalar_t* from = dense.const_data_ptr<scalar_t>();
                   for (int64_t i = 0; i < x.numel(); ++i)
                     y.data_ptr<scalar_t>()[i] = factor * from[i] * from[i];
                 }),
                 AT_EXPAND(AT_FLOATING_TYPES), at::kBFloat16);
  return {y, x > 0};
}

struct Square : torch::autograd::Function<Square> {
  static variable_list forward(AutogradContext* context, const Tensor& x, double factor) {
    static const auto op = c10::Dispatcher::singleton()
                               .findSchemaOrThrow("demo::scaled_square", "")
                               .typed<decltype(SquareOnCpu)>();
    const at::AutoDispatchBelowADInplaceOrView guard;
    const auto [y, is_positive] = op.call(x, factor);
    context->save_for_backward({x});
    context->saved_data["factor"] = factor;
    context->mark_non_differentiable({is_positive});
    return {y, is_positive};
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const Tensor x = context->get_saved_variables()[0];
    if (!x.requires_grad()) return {Tensor(), Tensor()};
    return {2 * context->saved_data["factor"].toDouble() * x * gradients[0], Tensor()};
  }
};

// It returns its own argument, and gives the opposite gradient.
struct Reverse : torch::autograd::Function<Reverse> {
  static Tensor forward(AutogradContext* /*context*/, const Tensor& x) { return x; }
  static variable_list backward(AutogradContext* /*context*/, const variable_list& gradients) {
    return {-gradients[0]};
  }
};

Tensor AddAndCount(const Tensor& x, const Tensor& counter) {
  ++*counter.data_ptr<float>();
  return x + 1;
}

void BoxedSum(StableIValue* stack, uint64_t /*num_arguments*/, uint64_t /*num_results*/) {
  stack[0] = from(to<torch::stable::Tensor>(stack[0]) + to<double>(stack[1]));
}

torch::stable::Tensor StableRow(const torch::stable::Tensor& x, int64_t length) {
  STD_TORCH_CHECK(x.scalar_type() == torch::headeronly::ScalarType::Float, "x must be float32");
  return torch::stable::fill_(torch::stable::new_empty(x, {length}), 3.0);
}

struct Holder : torch::CustomClassHolder {};

const auto registry =
    torch::RegisterOperators()
        .op("demo::reverse_and_add", [](const Tensor& x) { return Reverse::apply(x) + 3 * x; })
        .op("demo::_version", [] { return int64_t{12}; });

}  // namespace

TORCH_LIBRARY_IMPL(demo, CPU, m) {
  m.impl("scaled_square", &SquareOnCpu);
  m.impl("square_without_meta", [](const Tensor& x) { return x * x; });
  m.impl("accumulate", [](const Tensor& total, const Tensor& x) { total.add_(x); });
  m.impl("clear_quietly", [](const Tensor& x) { x.data_ptr<float>()[0] = 0; });
  m.impl("add_and_count", &AddAndCount);
  m.impl("add_and_count_meta", &AddAndCount);
  m.impl("pad.both", [](const Tensor& x, at::IntArrayRef widths, std::string_view mode) {
    const int64_t value = mode == "zeros" ? 0 : 1;
    return torch::cat({x.new_full(widths[0], value), x, x.new_full(widths[1], value)});
  });
}

TORCH_LIBRARY_IMPL(demo, Meta, m) {
  m.impl("scaled_square", [](const Tensor& x, double /*factor*/) {
    return std::make_tuple(at::empty_like(x), x.new_empty(x.sizes(), at::kBool));
  });
  m.impl("add_and_count_meta", [](const Tensor& x, const Tensor& /*counter*/) { return x + 1; });
}

TORCH_LIBRARY_IMPL(demo, Autograd, m) {
  m.impl("square_without_meta", [](const Tensor& x) { return Square::apply(x, 1.0)[0]; });
  m.impl("scaled_square", [](const Tensor& x, double factor) {
    const variable_list results = Square::apply(x, factor);
    return std::make_tuple(results[0], results[1]);
  });
}

TORCH_LIBRARY_IMPL(demo, AutocastCPU, m) {
  m.impl("square_without_meta", [](const Tensor& x) {
    const c10::impl::ExcludeDispatchKeyGuard guard(c10::DispatchKey::AutocastCPU);
    const at::ScalarType type = at::autocast::get_autocast_dtype(at::kCPU);
    const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("demo::square_without_meta", "");
    return op.typed<Tensor(const Tensor&)>().call(at::autocast::cached_cast(type, x, at::kCPU));
  });
}

TORCH_LIBRARY(demo, m) {
  m.def("scaled_square(Tensor x, float factor=1) -> (Tensor y, Tensor is_positive)");
  m.def("square_without_meta(Tensor x) -> Tensor");
  m.def("accumulate(Tensor(a!) total, Tensor x) -> ()");
  m.def("clear_quietly(Tensor x) -> ()");
  m.def("add_and_count(Tensor x, Tensor counter) -> Tensor");
  m.def("add_and_count_meta(Tensor x, Tensor counter) -> Tensor");
  m.def("pad.both(Tensor x, SymInt[2] widths=1, *, str mode=\"zeros\") -> Tensor");
  m.class_<Holder>("Holder").def(torch::init<>());
}

STABLE_TORCH_LIBRARY_FRAGMENT(demo, m) {
  m.def("boxed_sum(Tensor x, float amount) -> Tensor");
  m.def("stable_row(Tensor x, int length) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(demo, CompositeExplicitAutograd, m) {
  m.impl("boxed_sum", &BoxedSum);
  m.impl("stable_row", TORCH_BOX(&StableRow));
}
