// The kernel of a function's op, or of an op for one of its derivatives: it finds each parameter's
// tensors and attrs, allocates the outputs, and runs the body for the node's types.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_KERNEL_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_KERNEL_H_

#include "framework/host/function/derivative_rules.h"
#include "framework/host/function/function_def.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct KernelRecipe {
  const FunctionDef* function;
  FamilyMember member;
};

// Returns the callbacks of a kernel. `recipe`, and what it points to, must outlive the kernel
// objects.
OF_KernelDecl FunctionKernelDecl(const KernelRecipe* recipe);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_FUNCTION_KERNEL_H_
