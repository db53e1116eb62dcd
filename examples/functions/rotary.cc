// Rotary position embedding, as in Llama: expressions over slices of views.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("Rotary")
    .Attr("T: {half, bfloat16, float, double}")
    .Input("x: T[..., H, D]")
    .Input("cosines: T[P, R]")
    .Input("sines: T[P, R]")
    .Input("positions: int64[...]")
    .Output("y: T[..., H, D]")
    .Doc(R"doc(
Turns the pairs (x[i], x[i + R]) of each head by the angles of the token's position.

x: The H heads of each token. Their elements from 2R on are copied.
cosines: A row of R values for each position.
)doc");

template <class T>
void Rotary(In<T, 2> x, In<T, 2> cosines, In<T, 2> sines, int64 position, Out<T, 2> y) {
  const int64 pairs = cosines.dimension(1), size = x.dimension(1);
  if (2 * pairs > size) Fail("a head has ", size, " elements, too few for ", pairs, " angles");
  const auto c = cosines[position], s = sines[position];
  for (int64 head = 0; head < x.dimension(0); ++head) {
    const auto a = x[head].slice(0, pairs), b = x[head].slice(pairs, 2 * pairs);
    y[head].slice(0, pairs) = a * c - b * s;
    y[head].slice(pairs, 2 * pairs) = a * s + b * c;
    y[head].slice(2 * pairs, size) = x[head].slice(2 * pairs, size);
  }
}
REGISTER_FUNCTION("Rotary", Rotary);
