// An op's interface in TensorFlow's spec language.
//
// TensorFlow aborts the process on a name or a spec that it rejects. So no spec is passed on as its
// author wrote it: each is regenerated from what the host parsed, in a small subset of the
// language. Dimensions, minimums and allowed values are left out, because the host checks them
// anyway.

#ifndef OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_
#define OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bridges/common/ops.h"

namespace opforge::bridges::tf {

inline constexpr char kSeed[] = "opforge_seed";

struct Definition {
  explicit Definition(const Op& op);

  Op op;
  std::string name;         // As in "OpForge>ZeroOut", which no op of TensorFlow's own can have.
  std::string unique_name;  // `name` plus a digest of the interface, as in "..._3fa9c1d07b52e864".
  bool is_stateful;         // Also set for an op with no outputs, which TensorFlow would never run.
  // These lists start with the op's own attrs and arguments, in order. TensorFlow has no optional
  // inputs, so an optional input becomes a list whose length is a further attr. The seed of a
  // random op is one more such input.
  std::vector<std::string> attr_names;
  std::vector<std::string> attrs;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, std::string, std::less<>> length_names;  // By the optional input's name.
};

}  // namespace opforge::bridges::tf

#endif  // OPFORGE_BRIDGES_TENSORFLOW_DEFINITION_H_
