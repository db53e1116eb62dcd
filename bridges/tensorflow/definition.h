// An op's interface in TensorFlow's spec language.
//
// TensorFlow ends the process on a name or a spec that it dislikes. So no spec is passed on as its
// author wrote it: each is spelt anew from what the host parsed, in a small part of the language.
// Dimensions, minimums and allowed values are left out, for the host checks them in any case.

#ifndef OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_
#define OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_

#include <string>
#include <vector>

#include "bridges/common/ops.h"

namespace opforge::bridges::tf {

struct Definition {
  explicit Definition(const Op& op);

  Op op;
  std::string name;  // As in "OpForge>ZeroOut", which no op of TensorFlow's own can have.
  std::string
      unique_name;   // The same with a digest of the interface, as in "..._3fa9c1d07b52e864".
  bool is_stateful;  // Also if it has no outputs, as TensorFlow would then never run it.
  std::vector<std::string> attr_names;  // These four run parallel to the op's own lists.
  std::vector<std::string> attrs;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

}  // namespace opforge::bridges::tf

#endif  // OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_
