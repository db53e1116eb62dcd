// The op that the benchmarks compile and call: it doubles a float tensor.

#include "opforge/op.h"

namespace {

using namespace opforge;

class DoubleOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    const auto x = input.flat<float>();
    const auto y = output->flat<float>();
    for (int64_t i = 0; i < x.size(); ++i) y(i) = 2 * x(i);
  }
};

REGISTER_OP("Double")
    .Input("x: float")
    .Output("y: float")
    .SetShapeFn(shape_inference::UnchangedShape);
REGISTER_KERNEL_BUILDER(Name("Double").Device(DEVICE_CPU), DoubleOp);

}  // namespace
