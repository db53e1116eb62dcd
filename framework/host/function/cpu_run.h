// Running a function's body over all elements of a call, on the CPU's threads.

#ifndef OPFORGE_FRAMEWORK_HOST_FUNCTION_CPU_RUN_H_
#define OPFORGE_FRAMEWORK_HOST_FUNCTION_CPU_RUN_H_

#include "framework/host/function/function_def.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// `call` has the caller's tensors, as a body on another device would get them. The results do not
// depend on the number of threads, and the memory that a thread takes does not grow with the number
// of elements. May throw.
Status RunOnCpu(const FunctionDef& function, const OF_FunctionBody& body,
                const OF_FunctionFrame& call);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FUNCTION_CPU_RUN_H_
