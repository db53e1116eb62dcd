// Specs for some functions of habits.cc. The spec of Poke hides a write.

#include "opforge/op.h"

REGISTER_OP("CountedCube").Input("x: float[N]").Output("y: float[N]");
REGISTER_OP("Poke").Input("x: float[N]").Output("y: float[N]");
REGISTER_OP("TimesCalls").Input("x: float[N]").Output("y: float[N]").SetIsStateful();
