// The focal loss of RetinaNet, for each logit: a longer formula, whose derivative is easy to get
// wrong by hand.

#include "opforge/function.h"

using namespace opforge;
using namespace opforge::math;

REGISTER_OP("FocalLoss")
    .Attr("T: {half, bfloat16, float, double}")
    .Attr("alpha: double = 0.25")
    .Attr("gamma: double = 2")
    .Input("logits: T[...]")
    .Input("targets: T[...]")
    .Output("loss: T[...]")
    .Doc(R"doc(
Gives the binary cross-entropy, with less weight on what is already predicted well.

alpha: The weight of a target of 1. A target of 0 has the weight 1 - alpha.
gamma: The power to which the probability of a miss is raised.
targets: Probabilities, between 0 and 1.
)doc");

template <class T>
T FocalLoss(T logit, T target, double alpha, double gamma) {
  // One condition, in the place of max and abs, makes even the second derivative exact at 0.
  const bool is_positive = logit > 0;
  const T small = exp(where(is_positive, -logit, logit));
  const T entropy = where(is_positive, logit, 0) - logit * target + log1p(small);
  const T p = where(is_positive, 1, small) / (1 + small);
  const T miss = p * (1 - target) + (1 - p) * target;
  // pow(miss, gamma) would be right to the last bit, and take five times as long.
  const T focus = exp(gamma * log(where(miss < 1e-30, 1e-30, miss)));
  return (alpha * target + (1 - alpha) * (1 - target)) * focus * entropy;
}
REGISTER_FUNCTION("FocalLoss", FocalLoss);
