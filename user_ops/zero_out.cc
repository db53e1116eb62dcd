// An op with an attr: it zeroes every element but one.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("ZeroOut")
    .Attr("preserve_index: int >= 0 = 0")
    .Input("to_zero: int32[...]")
    .Output("zeroed: int32[...]")
    .Doc(R"doc(
Zeroes all but one element of a tensor.

preserve_index: The element to keep, counted in row-major order.
to_zero: A tensor of any shape.
zeroed: A tensor of the same shape.
)doc");

class ZeroOutOp : public OpKernel {
 public:
  explicit ZeroOutOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("preserve_index", &preserve_index_));
  }

  void Compute(OpKernelContext* context) override {
    const auto input = context->input(0).flat<int32>();
    OP_REQUIRES(context, preserve_index_ < input.size(),
                errors::InvalidArgument("preserve_index is ", preserve_index_, ", but to_zero has ",
                                        input.size(), " elements"));

    Tensor* zeroed = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &zeroed));
    const auto output = zeroed->flat<int32>();
    output.setZero();
    output(preserve_index_) = input(preserve_index_);
  }

 private:
  int64 preserve_index_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("ZeroOut").Device(DEVICE_CPU), ZeroOutOp);
