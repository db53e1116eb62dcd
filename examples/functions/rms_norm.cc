// Root-mean-square normalisation: one expression over a row, with a weight that all rows share.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("RmsNorm")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("eps: double = 1e-6")
    .Input("x: T[..., C]")
    .Input("weight: T[C]")
    .Output("y: T[..., C]")
    .Doc("Divides each row by its root mean square, and multiplies it by the weight.");

template <class T>
void RmsNorm(In<T, 1> x, In<T, 1> weight, double eps, Out<T, 1> y) {
  y = x * rsqrt(mean(x * x) + eps) * weight;
}
REGISTER_FUNCTION("RmsNorm", RmsNorm);
