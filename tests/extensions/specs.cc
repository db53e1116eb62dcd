// Specs for some of the functions in bound.cc and operators.cc.

#include "opforge/op.h"

// The function's last tensor is an output here.
REGISTER_OP("AddInto").Input("x: float[N]").Attr("amount: double").Output("sum: float[N]");
REGISTER_OP("CountCall")
    .Input("x: float[...]")
    .Input("counter: mutable int64[]")
    .Output("y: float[...]");
REGISTER_OP("Previous").Input("x: float[N]").Output("y: float[N]");
REGISTER_OP("Turned").Attr("T: type").Input("x: strided T[R, C]").Output("y: T[C, R]");
REGISTER_OP("ScaledRows")
    .Input("x: float[2, C]")
    .Output("first: float[C]")
    .Output("second: float[C]");
REGISTER_OP("ReverseAndAdd").Input("x: float[...]").Output("y: float[...]");
REGISTER_OP("Noise_2d").Attr("count: int").Output("y: float[2, count]").SetIsRandom();

// These three specs are wrong.
REGISTER_OP("OldSum").Input("x: float[N]").Output("y: float[2]");
REGISTER_OP("Same").Input("x: float").Output("y: int32");
REGISTER_OP("ScaleInPlace").Input("x: float").Input("factor: float").Output("y: float");
