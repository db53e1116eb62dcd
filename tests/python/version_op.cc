// An op that gives a number. Tests change that by a macro, or by editing the plugin's bytes.

#include <cstdlib>

#include "opforge/op.h"

#ifndef NUMBER
#define NUMBER "0000"
#endif

namespace {

using namespace opforge;

const char* volatile text = "version=" NUMBER;

class VersionOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* number = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &number));
    number->scalar<int64>()() = std::strtol(text + sizeof("version"), nullptr, 10);
  }
};

REGISTER_OP("Version").Output("number: int64[]");
REGISTER_KERNEL_BUILDER(Name("Version").Device(DEVICE_CPU), VersionOp);

}  // namespace
