// An op that refuses what it cannot compute.

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Factorial").Input("n: int64[...]").Output("factorial: int64[...]").Doc(R"doc(
The factorial of each element.

n: From 0 to 20, as the factorial of 21 does not fit in int64.
)doc");

class FactorialOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    int64* result = output->flat<int64>().data();
    for (const int64 n : context->input(0).flat<int64>()) {
      OP_REQUIRES(context, n >= 0, errors::InvalidArgument("n must not be negative, but is ", n));
      int64 product = 1;
      for (int64 factor = 2; factor <= n; ++factor) {
        OP_REQUIRES(context, !__builtin_mul_overflow(product, factor, &product),
                    errors::OutOfRange("the factorial of ", n, " does not fit in int64"));
      }
      *result++ = product;
    }
  }
};

REGISTER_KERNEL_BUILDER(Name("Factorial").Device(DEVICE_CPU), FactorialOp);
