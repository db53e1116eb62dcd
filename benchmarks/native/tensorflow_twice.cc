// user_ops/twice.cc as an op of TensorFlow's own, on its C++ API.

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace {

using namespace tensorflow;

class TwiceOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    const auto x = input.flat<float>();
    auto y = output->flat<float>();
    for (int64_t i = 0; i < x.size(); ++i) y(i) = 2 * x(i);
  }
};

REGISTER_OP("NativeTwice")
    .Input("x: float")
    .Output("y: float")
    .SetShapeFn(shape_inference::UnchangedShape);
REGISTER_KERNEL_BUILDER(Name("NativeTwice").Device(DEVICE_CPU), TwiceOp);

}  // namespace
