// The conformance suite's ops for each way to give a gradient. user_ops/swish.cc adds a companion
// op.

#include <cmath>

#include "kernel.h"
#include "opforge/op.h"

using namespace opforge;

namespace {

// Sets each element of an output from those of the inputs, which `function` gets as doubles.
template <typename Function>
void Map(OpKernelContext* c, int output, Function function) {
  Tensor* y = Allocate(c, output);
  for (int64 i = 0; i < y->NumElements(); ++i) {
    const double result = function([&](int input) {
      const Tensor& x = c->input(input);
      const int64 at = x.dims() == 0 ? 0 : i;
      return x.dtype() == DT_FLOAT ? x.flat<float>()(at) : x.flat<double>()(at);
    });
    if (y->dtype() == DT_FLOAT) y->flat<float>()(i) = static_cast<float>(result);
    if (y->dtype() == DT_DOUBLE) y->flat<double>()(i) = result;
    if (y->dtype() == DT_INT32) y->flat<int32>()(i) = static_cast<int32>(result);
  }
}

// From standard ops and constants.
REGISTER_OP("Cube")
    .Attr("T: {float, double}")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .SetIsBatchable();
KERNEL(Cube) {
  Map(c, 0, [](auto x) { return x(0) * x(0) * x(0); });
}
REGISTER_OP_GRADIENT("Cube",
                     [](GradientContext* c) { return 3 * c->input(0) * c->input(0) * c->grad(); });

// From the outputs, of which one has no gradient.
REGISTER_OP("SinCos")
    .Attr("T: {float, double}")
    .Input("x: T[...]")
    .Output("sine: T[...]")
    .Output("whole: int32[...]")
    .Output("cosine: T[...]");
KERNEL(SinCos) {
  Map(c, 0, [](auto x) { return std::sin(x(0)); });
  Map(c, 1, [](auto x) { return std::floor(x(0)); });
  Map(c, 2, [](auto x) { return std::cos(x(0)); });
}
REGISTER_OP_GRADIENT("SinCos", [](GradientContext* c) {
  return c->grad(0) * c->output(2) - c->grad(2) * c->output(0);
});

// For a list, and through ops whose results' shapes depend on the values of their inputs.
REGISTER_OP("ScaledSum")
    .Attr("T: {float, double}")
    .Attr("N: int")
    .Input("scale: T[]")
    .Input("xs: N * T[...]")
    .Output("y: T[...]");
KERNEL(ScaledSum) {
  Map(c, 0, [&](auto x) {
    double sum = 0;
    for (int i = 1; i < c->num_inputs(); ++i) sum += x(i);
    return x(0) * sum;
  });
}
REGISTER_OP_GRADIENT("ScaledSum", [](GradientContext* c) {
  const Values inputs = c->inputs();
  const Value sum = c->Op("AddN", {Gradients(inputs.begin() + 1, inputs.end())});
  Tensor any_length(DT_INT32, {1});
  any_length.flat<int32>()(0) = -1;
  const Value products = c->Op("Reshape", {sum * c->grad(), c->Constant(any_length)});
  Gradients gradients(c->num_inputs(), c->input(0) * c->grad());
  gradients[0] = c->Op("Sum", {products, c->Scalar(0, DT_INT32)});
  return gradients;
});

REGISTER_OP("RoundDown").Input("x: float[...]").Output("y: float[...]");
KERNEL(RoundDown) {
  Map(c, 0, [](auto x) { return std::floor(x(0)); });
}
REGISTER_OP_NO_GRADIENT("RoundDown");

// The tests give it a gradient with opforge.register_gradient.
REGISTER_OP("Triple").Input("x: float[...]").Output("y: float[...]");
KERNEL(Triple) {
  Map(c, 0, [](auto x) { return 3 * x(0); });
}

}  // namespace
