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
  // Whether mutable inputs change in the caller's memory. The outputs for their new values are then
  // left unset.
  bool in_place = false;
  // Whether a write to a read-only input also reaches the caller's memory. This is for detecting
  // such writes.
  bool unprotected = false;
};

// Runs the kernel. The inputs, which may be strided, are checked and borrowed. An input is copied
// if the kernel needs it dense or on another device, or may keep it.
//
// The outputs must be unset. Each comes back in unshared memory, unless the environment's provider
// supplied the memory. Outputs are on the CPU, or with `keep_on_device` on the device that made
// them.
Status CallEagerly(const host::Kernel& kernel, const host::CallEnvironment& environment,
                   const OF_Tensor* inputs, OF_Tensor* outputs, EagerOptions options = {});

// Implements OutputProvider::Provide for an output that the caller has allocated as `given`.
Status ProvideGiven(const OF_Tensor& given, OF_Tensor* tensor);

// CallInto is a fast path for a caller that lends every input and every output. CanCallInto says
// whether the tensors qualify: each must be valid, numeric, on the CPU, not empty, without a buffer
// and of inline rank.
bool CanCallInto(const host::Kernel& kernel, const OF_Tensor* inputs, const OF_Tensor* outputs);
Status CallInto(const host::Kernel& kernel, host::CallEnvironment environment,
                const OF_Tensor* inputs, const OF_Tensor* outputs);

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_EAGER_CALL_H_
