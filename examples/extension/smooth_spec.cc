// What smooth.cc does not say: the types and shapes of its results, and which function is whose
// gradient.

#include "opforge/op.h"

REGISTER_OP("Smooth")
    .Attr("T: {float, double}")
    .Input("x: T[B, N]")
    .Attr("rate: double = 0.5")
    .Output("y: T[B, N]");

REGISTER_OP("SmoothBackward")
    .Attr("T: {float, double}")
    .Input("grad: T[B, N]")
    .Attr("rate: double")
    .Output("grad_x: T[B, N]");

REGISTER_OP_GRADIENT("Smooth", opforge::GradientOp("SmoothBackward", "grad(y)"));
