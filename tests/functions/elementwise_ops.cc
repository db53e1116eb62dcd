// Elementwise functions that use each kind of parameter and each operation.

#include <algorithm>
#include <string_view>

#include "formulas.h"
#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("Formula")
    .Attr("T: {float, double}")
    .Attr("which: string")
    .Input("a: T[...]")
    .Input("b: T[...]")
    .Output("y: T[...]");
template <class T>
T Formula(T a, const T& b, std::string_view name) {
  T y;
  ApplyFormula(name, a, b, y);
  return y;
}
REGISTER_FUNCTION("Formula", Formula);

REGISTER_OP("Branches").Input("x: double[...]").Output("y: double[...]");
template <class T>
T Branches(T x) {
  if (x > 50) Fail("x is ", x, ", which is above ", 50);
  T y = x < 0 ? 0 : std::max(sqrt(x), x / 4);
  while (x > 2) x /= 2, y += x * value(x);
  return y;
}
REGISTER_FUNCTION("Branches", Branches);

REGISTER_OP("Polar")
    .Input("radius: double[...]")
    .Input("angle: double[...]")
    .Output("x: double[...]")
    .Output("is_above: bool[...]")
    .Output("y: double[...]");
template <class T>
void Polar(T radius, T angle, T& x, bool& is_above, T& y) {
  x = radius * cos(angle);
  y += radius * sin(angle);
  is_above = y > 0;
}
REGISTER_FUNCTION("Polar", Polar);

// `power` and `keep` could be attrs for all that the compiler sees.
REGISTER_OP("Masked")
    .Attr("Power: {int32, int64}")
    .Attr("negate: bool = false")
    .Attr("offset: int = 0")
    .Input("x: double[...]")
    .Input("power: Power[...]")
    .Input("keep: bool[...]")
    .Output("y: double[...]");
template <class T>
T Masked(T x, int64 power, bool keep, bool negate, int offset) {
  return where(keep, pow(negate ? -x : x, power), 0) + offset;
}
REGISTER_FUNCTION("Masked", Masked);

REGISTER_OP("Leaky")
    .Attr("T: {half, float, double}")
    .Attr("Slope: {half, float, double}")
    .Input("x: T[...]")
    .Input("slope: Slope[]")
    .Input("bias: optional T[...]")
    .Output("y: T[...]");
template <class T>
T Leaky(T x, T slope, Optional<T> bias) {
  if (bias) x += *bias;
  return x > 0 ? x : slope * x * x;
}
REGISTER_FUNCTION("Leaky", Leaky);

REGISTER_OP("Bucket").Input("x: float[...]").Output("bucket: int32[...]");
template <class T>
int32 Bucket(T x) {
  return (x > 0) + (x > 1);
}
REGISTER_FUNCTION("Bucket", Bucket);

// Its own gradient passes straight through, where the derived one would be zero.
REGISTER_OP("RoundDown").Input("x: double[...]").Output("y: double[...]");
template <class T>
T RoundDown(T x) {
  return floor(x);
}
REGISTER_FUNCTION("RoundDown", RoundDown);
REGISTER_OP_GRADIENT("RoundDown", [](GradientContext* c) { return c->grad(); });

// The kernel for float is written by hand, and is wrong so that a test can tell.
REGISTER_OP("Doubled").Attr("T: {float, double}").Input("x: T[...]").Output("y: T[...]");
template <class T>
T Doubled(T x) {
  return 2 * x;
}
REGISTER_FUNCTION("Doubled", Doubled);

struct UnchangedOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { context->set_output(0, context->input(0)); }
};
REGISTER_KERNEL_BUILDER(Name("Doubled").Device(DEVICE_CPU).TypeConstraint<float>("T"), UnchangedOp);
