// The op that stands for a function: the spec that the function implies, and matching it to a spec.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SPEC_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SPEC_H_

#include <string>
#include <vector>

#include "framework/compat/torch/ops/function.h"
#include "opforge/plugin_abi.h"

namespace opforge::aten {

// One line of a REGISTER_OP, as in .Input("x: float").
struct Clause {
  int32_t kind;
  std::string text;
};

// Returns the parameter's own name if a spec allows it, or else the stem and the index.
std::string SpecName(const Parameter& parameter, const char* stem, size_t index);

// Writes the spec that the signature alone implies, in which the type of each tensor result is an
// attr that the caller sets. Returns false if no spec can state the type of some parameter or
// result.
bool ImpliedSpec(const Function& function, std::vector<Clause>* clauses);

// Returns a file with a spec for the function, for its author to correct and complete.
std::string SuggestedFile(const Function& function);

// Finds each parameter and result in the op's spec. Throws if they do not fit.
void MatchSpec(const OF_Statement& statement, Function* function);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SPEC_H_
