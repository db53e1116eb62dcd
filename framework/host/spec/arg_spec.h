// The spec of an input or an output, as in "points: N * T[B, 3]".

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_ARG_SPEC_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_ARG_SPEC_H_

#include "framework/host/spec/op_def.h"
#include "framework/host/spec/scanner.h"

namespace opforge::host {

// Reads what follows the name and its colon into `arg`, and notes in `op` what that says about its
// attrs and dimensions. `op` must hold all its attrs, and for an output all its inputs too.
void ReadArgSpec(Scanner& scanner, bool is_output, OpDef* op, ArgDef* arg);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_ARG_SPEC_H_
