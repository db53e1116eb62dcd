// An op with each feature that the bridge to TensorFlow has to write in other terms.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Shift")
    .Input("x: float[N, C]")
    .Input("bias: optional float[C]")
    .Output("Y: float[N, C]")
    .Output("Total: float[]")
    .Attr("scale: double = 1")
    .Attr("int4: int = 0");

class ShiftOp : public OpKernel {
 public:
  explicit ShiftOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("scale", &scale_));
    OP_REQUIRES_OK(context, context->GetAttr("int4", &offset_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor *y = nullptr, *total = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    OP_REQUIRES_OK(context, context->allocate_output(1, &total));
    const auto x = context->input(0).flat<float>();
    for (int64_t i = 0; i < x.size(); ++i) {
      const float bias =
          context->has_input(1) ? context->input(1).flat<float>()(i % y->dim_size(1)) : 0;
      y->flat<float>()(i) = static_cast<float>(x(i) * scale_ + offset_) + bias;
      total->scalar<float>()() += y->flat<float>()(i);
    }
  }

 private:
  double scale_ = 1;
  int offset_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("Shift").Device(DEVICE_CPU), ShiftOp);
