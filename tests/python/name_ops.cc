// Ops whose names are keywords, built-ins or macros, or collide. Each gives the name that it has.
// Conv2D is a standard op too, so the library needs a prefix.

#include "opforge/op.h"

namespace {

using namespace opforge;

class NameOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* text = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {}, &text));
    const string name(type_string());
    text->scalar<string>()() = name.substr(name.rfind('>') + 1);
  }
};

#define NAMED(op)                       \
  REGISTER_OP(op).Output("op: string"); \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU), NameOp)

NAMED("Conv2D");
NAMED("Conv2d");
NAMED("Demo>RowCenter");
NAMED("EOF");
NAMED("Lambda");
NAMED("List");
NAMED("Name");
NAMED("Print");
NAMED("Reload");
NAMED("Scope");
NAMED("Str");

}  // namespace
