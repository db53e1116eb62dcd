// Recognising an activation function, however a framework has spelt it out in elementwise ops.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_

#include <string_view>
#include <vector>

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

struct Activation {
  std::string_view name;  // The name that the fused ops use, or empty for no activation.
  float alpha = 0;
  std::vector<Entry*> nodes;  // In execution order. Other nodes depend only on the last.
};

// Finds the largest set of nodes that computes an activation of `x`, searching from `first`, which
// are readers of `x`. If `takes_all` is set, the set must include all of `first`.
Activation FindActivation(Output x, const std::vector<Entry*>& first, bool takes_all,
                          Rewrite* rewrite);

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_
