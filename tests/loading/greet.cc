// An op with what differs most between compilers: strings, exceptions and inline statics.

#include <stdexcept>
#include <string>

#include "opforge/op.h"

#ifndef VERSION
#define VERSION "1"
#endif

REGISTER_OP("Greet")
    .Attr("greeting: string = 'a greeting too long for a short string'")
    .Input("name: string[]")
    .Output("text: string[]");

// The dynamic linker would share this static among all versions of the plugin.
inline const std::string& Version() {
  static const std::string version = VERSION;
  return version;
}

class GreetOp : public opforge::OpKernel {
 public:
  explicit GreetOp(opforge::OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("greeting", &greeting_));
  }

  void Compute(opforge::OpKernelContext* context) override {
    const std::string& name = context->input(0).scalar<std::string>()();
    if (name == "nobody") throw std::runtime_error("cannot greet " + name);
    opforge::Tensor* text = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &text));
    text->scalar<std::string>()() = Version() + ": " + greeting_ + ", " + name;
  }

 private:
  std::string greeting_;
};

REGISTER_KERNEL_BUILDER(Name("Greet").Device(opforge::DEVICE_CPU), GreetOp);
