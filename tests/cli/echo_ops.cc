// Ops that hand back what they are given, to see what the command makes of its arguments.

#include <clocale>
#include <cstdio>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Echo").Input("x: T").Output("y: T").Attr("T: type");
REGISTER_OP("EchoReal").Input("x: T").Output("y: T").Attr("T: {half, double} = DT_DOUBLE");
REGISTER_OP("EchoList").Input("x: N * T").Output("y: N * T").Attr("N: int").Attr("T: type");
REGISTER_OP("EchoMixed").Input("x: Types").Output("y: Types").Attr("Types: list(type)");

class EchoOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    std::setlocale(LC_ALL, "");
    std::printf("the kernel speaks");
    for (int i = 0; i < context->num_inputs(); ++i) context->set_output(i, context->input(i));
  }
};

REGISTER_KERNEL_BUILDER(Name("Echo").Device(DEVICE_CPU), EchoOp);
REGISTER_KERNEL_BUILDER(Name("EchoReal").Device(DEVICE_CPU), EchoOp);
REGISTER_KERNEL_BUILDER(Name("EchoList").Device(DEVICE_CPU), EchoOp);
REGISTER_KERNEL_BUILDER(Name("EchoMixed").Device(DEVICE_CPU), EchoOp);

REGISTER_OP("EchoAttrs")
    .Output("text: string")
    .Attr("count: int >= 1")
    .Attr("rate: float = 0.5")
    .Attr("flags: list(bool) = []")
    .Attr("mode: {'same', 'valid'} = 'same'")
    .Attr("shape: shape = { dim { size: 1 } }")
    .Doc("Spells out its attrs.");

class EchoAttrsOp : public OpKernel {
 public:
  explicit EchoAttrsOp(OpKernelConstruction* context) : OpKernel(context) {
    int64 count = 0;
    float rate = 0;
    std::vector<bool> flags;
    std::string mode;
    PartialTensorShape shape;
    OP_REQUIRES_OK(context, context->GetAttr("count", &count));
    OP_REQUIRES_OK(context, context->GetAttr("rate", &rate));
    OP_REQUIRES_OK(context, context->GetAttr("flags", &flags));
    OP_REQUIRES_OK(context, context->GetAttr("mode", &mode));
    OP_REQUIRES_OK(context, context->GetAttr("shape", &shape));
    text_ = StrCat(count, " ", rate, " ", flags.size(), " ", mode, " ", shape);
  }

  void Compute(OpKernelContext* context) override {
    Tensor* text = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &text));
    text->scalar<string>()() = text_;
  }

 private:
  std::string text_;
};

REGISTER_KERNEL_BUILDER(Name("EchoAttrs").Device(DEVICE_CPU), EchoAttrsOp);
