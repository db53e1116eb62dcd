// The gate of a Llama feed-forward block: one expression over the two halves of a row.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("SiluAndMul")
    .Attr("T: {half, bfloat16, float, double}")
    .Input("x: T[..., C]")
    .Output("y: T[..., C / 2]")
    .Doc("Gives silu of the first half of each row, times the second half.");

template <class T>
void SiluAndMul(In<T, 1> x, Out<T, 1> y) {
  if (x.size() % 2 != 0) Fail("a row of x has ", x.size(), " elements, which is odd");
  const auto gate = x.slice(0, y.size()), up = x.slice(y.size(), x.size());
  y = gate * sigmoid(gate) * up;
}
REGISTER_FUNCTION("SiluAndMul", SiluAndMul);
