// An op's name and parameters as PyTorch spells them.

#ifndef OPFORGE_BRIDGES_TORCH_SHIM_SCHEMA_H_
#define OPFORGE_BRIDGES_TORCH_SHIM_SCHEMA_H_

#include <string>
#include <string_view>
#include <vector>

#include "opforge/c/library.h"

namespace opforge::bridges::torch {

// The names in Python of an op's inputs, its outputs, and the attrs that a caller can set.
struct ParameterNames {
  std::vector<std::string> inputs, outputs, attrs;
};

// The name within torch.ops.opforge of the op whose function in Python is `function`.
std::string OperatorName(std::string_view prefix, std::string_view function);

// The attrs that a caller can set, in the order of the operator's parameters.
std::vector<const OF_AttrInfo*> SettableAttrs(const OF_OpInfo& op);

// Whether the attr's parameter takes None, which stands for its default or for an unknown rank.
bool TakesNone(const OF_AttrInfo& attr);

// Returns a parameter for each of SettableAttrs, as in "float beta=1.0".
std::vector<std::string> AttrParameters(const OF_OpInfo& op, const ParameterNames& names);

// The schema without its name. With `has_seed`, a random op's seed follows the inputs.
std::string Schema(const OF_OpInfo& op, const ParameterNames& names, bool has_seed);

}  // namespace opforge::bridges::torch

#endif  // OPFORGE_BRIDGES_TORCH_SHIM_SCHEMA_H_
