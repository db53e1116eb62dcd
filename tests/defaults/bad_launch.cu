// A kernel whose launch fails on any machine, and which does not check.

#include "opforge/op.h"

using namespace opforge;

__global__ void Fill(int* y) { *y = 1; }

struct BadLaunchOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    Fill<<<1, 1 << 20>>>(static_cast<int*>(y->data()));
  }
};

REGISTER_OP("BadLaunch").Output("y: int32[]").SetIsStateful();
REGISTER_KERNEL_BUILDER(Name("BadLaunch").Device(DEVICE_GPU), BadLaunchOp);
