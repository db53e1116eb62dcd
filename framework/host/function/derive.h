// From a plugin's functions to ordinary kernels, ops, gradients and forward rules.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVE_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVE_H_

#include <vector>

#include "framework/host/function/function_def.h"
#include "framework/host/registry/op.h"
#include "opforge/base/status.h"

namespace opforge::host {

// Checks each function against its op, which `library` must define, and adds the derived kernels,
// ops and rules. An op for which the library already declares a gradient gets only its kernels.
// Call this before the library's prefix is applied.
Status DeriveFromFunctions(std::vector<FunctionDef> functions, Library* library);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_DERIVE_H_
