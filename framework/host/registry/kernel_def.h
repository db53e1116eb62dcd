// Reading a kernel's declaration, and checking it against its op and the op's other kernels.

#ifndef OPFORGE_FRAMEWORK_HOST_REGISTRY_KERNEL_DEF_H_
#define OPFORGE_FRAMEWORK_HOST_REGISTRY_KERNEL_DEF_H_

#include "framework/host/registry/op.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// The pointers in `decl` must be valid.
Status ParseKernel(const OF_KernelDecl& decl, KernelDef* kernel);

// Parses only the statement, which leaves the kernel with no callbacks.
Status ParseKernelStatement(const OF_Statement& statement, KernelDef* kernel);

// Checks that the attrs and arguments which `kernel` names are among those of `op`.
Status CheckKernel(const KernelDef& kernel, const OpDef& op);

// Whether some node would fit both kernels of one op, with nothing to choose between them.
bool Overlap(const KernelDef& a, const KernelDef& b);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_REGISTRY_KERNEL_DEF_H_
