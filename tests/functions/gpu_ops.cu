// Functions in a CUDA source, for the simulator and for real GPUs.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("SharedSwish")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("gain: double = 1.5")
    .Input("x: T[...]")
    .Input("beta: T[]")
    .Input("bias: optional T[...]")
    .Output("y: T[...]");

template <class T>
OPFORGE_HOST_DEVICE T SharedSwish(T x, T beta, Optional<T> bias, double gain) {
  return gain * x * sigmoid(beta * x) + bias.value_or(0);
}
REGISTER_FUNCTION("SharedSwish", SharedSwish);

REGISTER_OP("CheckedLog").Attr("T: {float, double}").Input("x: T[...]").Output("y: T[...]");

template <class T>
OPFORGE_HOST_DEVICE T CheckedLog(T x) {
  if (x < -100) Fail("x must be at least ", -100);
  return x > 0 ? log(x) : 0;
}
REGISTER_FUNCTION("CheckedLog", CheckedLog);

REGISTER_OP("NormAndPick")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("Index: {int32, int64}")
    .Attr("eps: double = 1e-3")
    .Input("x: T[..., C]")
    .Input("weight: T[C]")
    .Input("index: Index[...]")
    .Output("y: T[..., C]")
    .Output("picked: T[...]");

template <class T>
OPFORGE_HOST_DEVICE void NormAndPick(In<T, 1> x, In<T, 1> weight, int64 index, double eps,
                                     Out<T, 1> y, T& picked) {
  y += x * rsqrt(mean(x * x) + eps) * weight;
  picked = y(index) - max(x);
}
REGISTER_FUNCTION("NormAndPick", NormAndPick);
