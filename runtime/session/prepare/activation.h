// Recognising an activation function, however a framework has spelt it out in elementwise ops.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_

#include <string_view>
#include <vector>

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

struct Activation {
  std::string_view name;  // As the fused ops know it. It is empty for none.
  float alpha = 0;
  std::vector<Entry*> nodes;  // In order. Nothing outside them needs any but the last.
};

// Finds the most nodes that compute an activation of `x`, among those that `first` lead to. All of
// `first`, which read `x`, must be among them if `takes_all` is set.
Activation FindActivation(Output x, const std::vector<Entry*>& first, bool takes_all,
                          Rewrite* rewrite);

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_ACTIVATION_H_
