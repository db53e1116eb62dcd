// Ops for the tests of debugging. With -DPORTED they are written for TensorFlow.

#ifdef PORTED
#include "tensorflow/core/framework/op_kernel.h"
using namespace tensorflow;
#else
#include "opforge/logging.h"
#include "opforge/op.h"
using namespace opforge;
#endif

REGISTER_OP("Peek").Input("x: float").Input("at: int32").Output("y: float");

class PeekOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    const auto x = input.matrix<float>();
    const auto at = context->input(1).flat<int32>();
    const float value = x(at(0), at(1));  // Indexes.
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &output));  // Stops.
    output->scalar<float>()() = value;
#ifndef PORTED
    LOG(INFO) << x[1] << " " << x[1][0] << " " << input.shape();
#endif
  }
};

REGISTER_OP("Show").Attr("T: type").Input("x: T");

class ShowOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    LOG(WARNING) << x << " | " << x.SummarizeValue(3);  // Shows.
  }
};

REGISTER_KERNEL_BUILDER(Name("Peek").Device(DEVICE_CPU), PeekOp);
REGISTER_KERNEL_BUILDER(Name("Show").Device(DEVICE_CPU), ShowOp);
