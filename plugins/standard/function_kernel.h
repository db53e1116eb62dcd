// FunctionKernel: the kernel of an op that has no state and no attrs worth reading only once.

#ifndef OPFORGE_PLUGINS_STANDARD_FUNCTION_KERNEL_H_
#define OPFORGE_PLUGINS_STANDARD_FUNCTION_KERNEL_H_

#include "opforge/op.h"

namespace opforge::standard {

template <Status (*kCompute)(OpKernelContext*)>
class FunctionKernel : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override { OP_REQUIRES_OK(context, kCompute(context)); }
};

#define OPFORGE_REGISTER_CPU_FUNCTION(op, ...)                            \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), \
                          FunctionKernel<__VA_ARGS__>)

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_FUNCTION_KERNEL_H_
