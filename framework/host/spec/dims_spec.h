// The dimensions in the spec of an input or an output, as in "[B, ..., 2 * N]".

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_SPEC_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_SPEC_H_

#include "framework/host/spec/op_def.h"
#include "framework/host/spec/scanner.h"

namespace opforge::host {

// Reads what follows the opening bracket into `arg`. An input's new names join `op->dim_names`.
void ReadDims(Scanner& scanner, bool is_output, OpDef* op, ArgDef* arg);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_SPEC_H_
