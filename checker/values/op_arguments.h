// From NAME=VALUE on a command line to the inputs and attrs of an op.

#ifndef OPFORGE_CHECKER_VALUES_OP_ARGUMENTS_H_
#define OPFORGE_CHECKER_VALUES_OP_ARGUMENTS_H_

#include <string>
#include <vector>

#include "checker/values/json.h"
#include "opforge/base/signature.h"
#include "opforge/c/library.h"

namespace opforge::cli {

// Reads each NAME=VALUE into an object. A value is JSON; one that is not, and does not look as if
// it was meant to be, is a string, so that `T=float` and `padding=SAME` need no quotes. It may
// also be one of the forms in tensor_source.h.
Status ParseAssignments(const std::vector<std::string>& assignments, Json* values);

inline bool IsList(const OF_ArgInfo& argument) {
  return argument.length_attr >= 0 || argument.type_list_attr >= 0;
}

struct OpArguments {
  std::vector<Tensor> inputs;  // In the ABI's form; a list argument has one for each item.
  detail::Signature signature;
};

// Inputs get their types by the rules of OF_ChooseInputTypes.
Status BindArguments(const OF_Op* op, const Json& values, OpArguments* arguments);

}  // namespace opforge::cli

#endif  // OPFORGE_CHECKER_VALUES_OP_ARGUMENTS_H_
