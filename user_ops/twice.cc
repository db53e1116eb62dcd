// The smallest op. Its spec says that `y` has the shape of `x`, so the kernel need not say so.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Twice").Input("x: float[...]").Output("y: float[...]");

class TwiceOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<float>();
    const auto y = output->flat<float>();
    for (int64 i = 0; i < x.size(); ++i) y(i) = 2 * x(i);
  }
};

REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU).WritesAllOutputs(), TwiceOp);
