// The GELU activation: an elementwise function that branches on an attr.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("Gelu")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("approximate: bool = false")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .Doc("Gives x times the probability that a standard normal value is below x.");

template <class T>
T Gelu(T x, bool approximate) {
  // This is GPT-2's formula, as (1 + tanh(u)) / 2 is sigmoid(2u).
  if (approximate) return x * sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x));
  return 0.5 * x * (1 + erf(0.7071067811865476 * x));
}
REGISTER_FUNCTION("Gelu", Gelu);
