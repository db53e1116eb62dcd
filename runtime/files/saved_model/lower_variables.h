// Replaces TensorFlow's variables, and the ops on their handles, by standard ops.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_LOWER_VARIABLES_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_LOWER_VARIABLES_H_

#include "runtime/files/saved_model/subgraph.h"
#include "runtime/files/saved_model/variable_uses.h"

namespace opforge::runtime {

// Lowers the variables in `nodes`, from which `uses` was made. Every variable must have its value,
// and there must be no obstacle. Each node still comes after its inputs.
//
// A variable that is only read becomes a Const of the same name. A variable that is written becomes
// a VariableV2, which gets its saved value in the first run that needs it. A variable that only
// custom ops use becomes its handle, so that nobody can fetch a value that those ops have since
// changed.
void LowerVariables(const VariableUses& uses, FileNodes* nodes);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_LOWER_VARIABLES_H_
