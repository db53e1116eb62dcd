// Ops that let the tests compare opforge/math.h and the standard functions with NumPy.

#include <cmath>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

namespace {

template <typename T>
TensorView<T, 1> NewOutput(OpKernelContext* context, int index) {
  Tensor* output = nullptr;
  detail::ThrowIfFailed(context->allocate_output(index, &output).Release());
  return output->flat<T>();
}

template <void (*kCompute)(OpKernelContext*)>
class FunctionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { kCompute(context); }
};

#define REGISTER(name, type)                                                        \
  REGISTER_KERNEL_BUILDER(Name(#name).Device(DEVICE_CPU).TypeConstraint<type>("T"), \
                          FunctionOp<name<type>>)

REGISTER_OP("Standard")
    .Attr("T: {float, double}")
    .Input("x: T[...]")
    .Output("exp: T[...]")
    .Output("log: T[...]")
    .Output("tanh: T[...]")
    .Output("fused: T[...]");

template <typename T>
void Standard(OpKernelContext* context) {
  const auto x = context->input(0).flat<T>();
  const auto a = NewOutput<T>(context, 0), b = NewOutput<T>(context, 1);
  const auto c = NewOutput<T>(context, 2), d = NewOutput<T>(context, 3);
  for (int64 i = 0; i < x.size(); ++i) a(i) = std::exp(x(i));
  for (int64 i = 0; i < x.size(); ++i) b(i) = std::log(x(i));
  for (int64 i = 0; i < x.size(); ++i) c(i) = std::tanh(x(i));
  for (int64 i = 0; i < x.size(); ++i) d(i) = x(i) * x(i) + x(i);
}
REGISTER(Standard, float);
REGISTER(Standard, double);

REGISTER_OP("Narrow").Attr("T: {half, bfloat16}").Input("x: float[...]").Output("y: T[...]");

template <typename T>
void Narrow(OpKernelContext* context) {
  const auto x = context->input(0).flat<float>();
  const auto y = NewOutput<T>(context, 0);
  for (int64 i = 0; i < x.size(); ++i) y(i) = x(i);
}
REGISTER(Narrow, half);
REGISTER(Narrow, bfloat16);

REGISTER_OP("Widen")
    .Attr("T: {half, bfloat16}")
    .Input("x: T[...]")
    .Output("y: float[...]")
    .Output("tripled: T[...]");

template <typename T>
void Widen(OpKernelContext* context) {
  const auto x = context->input(0).flat<T>();
  const auto y = NewOutput<float>(context, 0);
  const auto tripled = NewOutput<T>(context, 1);
  for (int64 i = 0; i < x.size(); ++i) y(i) = x(i);
  for (int64 i = 0; i < x.size(); ++i) (tripled(i) = x(i)) *= 3;
}
REGISTER(Widen, half);
REGISTER(Widen, bfloat16);

REGISTER_OP("Reduce")
    .Attr("T: {bfloat16, float, double}")
    .Input("x: T[N]")
    .Input("y: T[M]")
    .Output("results: double[5]");

template <typename T>
void Reduce(OpKernelContext* context) {
  const auto x = context->input(0).vec<T>(), y = context->input(1).vec<T>();
  const auto results = NewOutput<double>(context, 0);
  results(0) = math::sum(x);
  results(1) = math::max(x);
  results(2) = math::dot(x, y);
  results(3) = math::sum(x.size(), [&](int64 i) { return x(i); });
  results(4) = math::max(x.size(), [&](int64 i) { return -x(i); });
}
REGISTER(Reduce, bfloat16);
REGISTER(Reduce, float);
REGISTER(Reduce, double);

REGISTER_OP("Select")
    .Attr("T: {float}")
    .Input("x: T[...]")
    .Input("y: T[...]")
    .Output("min: T[...]")
    .Output("max: T[...]")
    .Output("where: T[...]");

template <typename T>
void Select(OpKernelContext* context) {
  const auto x = context->input(0).flat<T>(), y = context->input(1).flat<T>();
  const auto a = NewOutput<T>(context, 0), b = NewOutput<T>(context, 1);
  const auto c = NewOutput<T>(context, 2);
  for (int64 i = 0; i < x.size(); ++i) a(i) = math::min(x(i), y(i));
  for (int64 i = 0; i < x.size(); ++i) b(i) = math::max(x(i), y(i));
  for (int64 i = 0; i < x.size(); ++i) c(i) = math::where(x(i) > 0, y(i), 0);
}
REGISTER(Select, float);

static_assert(std::is_same_v<decltype(math::exp(half())), float>);
static_assert(std::is_same_v<decltype(math::pow(1.f, 2)), float>);
static_assert(std::is_same_v<decltype(math::max(1.f, 2.0)), double>);
static_assert(std::is_same_v<decltype(math::sqrt(2)), double>);
static_assert(std::is_same_v<decltype(math::min(1, int64{2})), int64>);

}  // namespace
