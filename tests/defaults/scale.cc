// Scale multiplies by K, and its gradient by SLOPE, which is K unless a flag says otherwise.

#include "opforge/op.h"

#ifndef K
#define K 1
#endif
#ifndef SLOPE
#define SLOPE K
#endif

using namespace opforge;

struct ScaleOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat<float>();
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    for (int64 i = 0; i < x.size(); ++i) y->flat<float>()(i) = K * x(i);
  }
};

REGISTER_OP("Scale").Input("x: float[...]").Output("y: float[...]");
REGISTER_KERNEL_BUILDER(Name("Scale").Device(DEVICE_CPU), ScaleOp);
REGISTER_OP_GRADIENT("Scale", [](GradientContext* c) { return SLOPE * c->grad(); });
