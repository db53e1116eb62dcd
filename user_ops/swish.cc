// clang-format off
#include "opforge/function.h"
using namespace opforge;

REGISTER_OP("Swish").Attr("T: {half, bfloat16, float, double}").Attr("beta: double = 1")
    .Input("x: T[...]").Output("y: T[...]").Doc("Gives x * sigmoid(beta * x).");

template <class T> T Swish(T x, double beta) { return x * sigmoid(beta * x); }
REGISTER_FUNCTION("Swish", Swish);
