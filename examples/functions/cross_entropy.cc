// Softmax cross-entropy: reductions of a row, and an integer input that indexes it.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("CrossEntropy")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("Label: {int32, int64}")
    .Attr("ignore_index: int = -100")
    .Input("logits: T[..., C]")
    .Input("labels: Label[...]")
    .Output("loss: T[...]")
    .Doc(R"doc(
Gives minus the logarithm of the probability that the softmax of each row gives to its label.

ignore_index: A label whose loss is 0.
)doc");

template <class T>
T CrossEntropy(In<T, 1> logits, int64 label, int64 ignore_index) {
  if (label == ignore_index) return 0;
  // The result does not depend on the shift, so no gradient needs to flow through it.
  const auto shift = value(max(logits));
  return log(sum(exp(logits - shift))) - (logits(label) - shift);
}
REGISTER_FUNCTION("CrossEntropy", CrossEntropy);
