// The scan of a state-space model: a function that reads its own output, and has an optional input.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("LinearRecurrence")
    .Attr("T: {half, bfloat16, float, double}")
    .Input("decay: T[..., L, C]")
    .Input("x: T[..., L, C]")
    .Input("initial: optional T[..., C]")
    .Output("states: T[..., L, C]")
    .Doc(R"doc(
Gives states[t] = decay[t] * states[t - 1] + x[t].

initial: The state before the first step, which is zeros if it is left out.
)doc");

template <class T>
void LinearRecurrence(In<T, 2> decay, In<T, 2> x, Optional<In<T, 1>> initial, Out<T, 2> states) {
  if (x.size() == 0) return;
  states[0] = x[0];
  if (initial) states[0] += decay[0] * *initial;
  for (int64 t = 1; t < x.dimension(0); ++t) states[t] = decay[t] * states[t - 1] + x[t];
}
REGISTER_FUNCTION("LinearRecurrence", LinearRecurrence);
