// Running one kernel on a caller's tensors, with no graph.

#ifndef OPFORGE_FRAMEWORK_BINDING_EAGER_CALL_H_
#define OPFORGE_FRAMEWORK_BINDING_EAGER_CALL_H_

#include <memory>

#include "framework/host/call.h"
#include "framework/host/kernel.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::binding {

// Runs the kernel's constructor. `device` is null for the CPU. Fails for an op that only a graph
// can run.
Status NewEagerKernel(std::shared_ptr<const host::BoundOp> node, host::Accelerator* device,
                      std::shared_ptr<const host::Kernel>* kernel);

struct EagerOptions {
  bool keep_on_device = false;
  // Whether mutable inputs change in the caller's memory. The outputs for their new values then
  // stay clear.
  bool in_place = false;
  // Whether a write to any other input reaches the caller's memory too, for finding such writes.
  bool unprotected = false;
};

// Checks and borrows the inputs, which may be strided, and copies those that the kernel wants
// dense, wants elsewhere or may keep. The outputs must be clear. They come back in memory that
// nothing else shares, unless the environment's provider gave it: on the CPU, or with
// `keep_on_device` where they were made.
Status CallEagerly(const host::Kernel& kernel, const host::CallEnvironment& environment,
                   const OF_Tensor* inputs, OF_Tensor* outputs, EagerOptions options = {});

// A provider's answer for an output that its caller has allocated as `given`.
Status ProvideGiven(const OF_Tensor& given, OF_Tensor* tensor);

// A shorter way for a caller that lends every input and every output, which are all usual: valid,
// numeric, on the CPU, not empty, with no buffer and of inline rank. Says whether they are.
bool CanCallInto(const host::Kernel& kernel, const OF_Tensor* inputs, const OF_Tensor* outputs);
Status CallInto(const host::Kernel& kernel, host::CallEnvironment environment,
                const OF_Tensor* inputs, const OF_Tensor* outputs);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_EAGER_CALL_H_
