// An op on OpForge's own header, to be linked with those on TensorFlow's.

#include "opforge/op.h"

namespace {

class ShoutOp : public opforge::OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(opforge::OpKernelContext* context) override {
    opforge::Tensor* loud = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &loud));
    loud->scalar<std::string>()() = context->input(0).scalar<std::string>()() + "!";
  }
};

REGISTER_OP("Shout").Input("word: string[]").Output("loud: string[]");
REGISTER_KERNEL_BUILDER(Name("Shout").Device(opforge::DEVICE_CPU), ShoutOp);

}  // namespace
