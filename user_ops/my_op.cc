// The first op: it prints a message, and doubles some integers.

#include <iostream>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("My")
    .Input("msg: string")
    .Input("a: int32")
    .Output("b: int32")
    .SetShapeFn([](InferenceContext* c) {
      c->set_output(0, c->input(1));
      return OkStatus();
    })
    .Doc(R"doc(
Prints a message and doubles a tensor.

msg: Its first element is printed.
a: The integers to double.
b: Twice `a`.
)doc");

class MyOp : public OpKernel {
 public:
  explicit MyOp(OpKernelConstruction* context) : OpKernel(context) {}

  void Compute(OpKernelContext* context) override {
    const auto msg = context->input(0).flat<string>();
    OP_REQUIRES(context, msg.size() > 0, errors::InvalidArgument("msg must not be empty"));
    std::cout << msg(0) << '\n' << std::flush;

    const Tensor& input = context->input(1);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    const auto a = input.flat<int32>();
    const auto b = output->flat<int32>();
    for (int64 i = 0; i < a.size(); ++i) {
      OP_REQUIRES(context, !__builtin_mul_overflow(a(i), 2, &b(i)),
                  errors::OutOfRange("twice ", a(i), " does not fit in int32"));
    }
  }
};

REGISTER_KERNEL_BUILDER(Name("My").Device(DEVICE_CPU), MyOp);
