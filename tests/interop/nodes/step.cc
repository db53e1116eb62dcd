// An op that is rebuilt: with another -DSTEP for other code, or another -DTYPE for another
// interface.

#include "opforge/op.h"

#ifndef STEP
#define STEP 1
#define TYPE float
#endif

#define TEXT(word) #word
#define SPEC(name, type) name ": " TEXT(type) "[...]"

namespace {

using namespace opforge;

REGISTER_OP("Step").Input(SPEC("x", TYPE)).Output(SPEC("y", TYPE));
REGISTER_OP_GRADIENT("Step", GradientOp("StepGrad"));
REGISTER_OP("StepGrad")
    .Input(SPEC("x", TYPE))
    .Input(SPEC("grad_y", TYPE))
    .Output(SPEC("grad_x", TYPE));

template <int kStep>
struct StepOp : OpKernel {
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(context->num_inputs() - 1).flat<TYPE>();
    for (int64 i = 0; i < x.size(); ++i) output->flat<TYPE>()(i) = x(i) + kStep;
  }
};

REGISTER_KERNEL_BUILDER(Name("Step").Device(DEVICE_CPU), StepOp<STEP>);
REGISTER_KERNEL_BUILDER(Name("StepGrad").Device(DEVICE_CPU), StepOp<0>);

}  // namespace
