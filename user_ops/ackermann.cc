// An op on scalars whose naive recursion would overflow the stack, and then never end.

#include <optional>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Ackermann").Input("m: int64[]").Input("n: int64[]").Output("a: int64[]").Doc(R"doc(
The Ackermann-Péter function A(m, n).

m: Not negative.
n: Not negative.
a: The result. One that does not fit in int64 is an error.
)doc");

namespace {

// Returns nothing if the result overflows. The rows m < 4 have closed forms. Each later row applies
// the previous row n + 1 times, which overflows within three applications. Row 6 overflows at once.
std::optional<int64> Ackermann(int64 m, int64 n) {
  int64 result = 0;
  bool overflows = false;
  if (m <= 1) {
    overflows = __builtin_add_overflow(n, m + 1, &result);
  } else if (m == 2) {
    overflows = __builtin_mul_overflow(n, 2, &result) || __builtin_add_overflow(result, 3, &result);
  } else if (m == 3) {
    overflows = n > 60 || __builtin_sub_overflow(uint64{8} << n, 3, &result);
  } else if (m <= 5) {
    std::optional<int64> value = 1;
    for (int64 i = 0; i <= n && value.has_value(); ++i) value = Ackermann(m - 1, *value);
    return value;
  }
  return overflows || m > 5 ? std::nullopt : std::optional(result);
}

}  // namespace

class AckermannOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const int64 m = context->input(0).scalar<int64>()();
    const int64 n = context->input(1).scalar<int64>()();
    OP_REQUIRES(context, m >= 0 && n >= 0,
                errors::InvalidArgument("m and n must not be negative, but are ", m, " and ", n));
    const std::optional<int64> result = Ackermann(m, n);
    OP_REQUIRES(context, result.has_value(),
                errors::OutOfRange("A(", m, ", ", n, ") does not fit in int64"));

    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    output->scalar<int64>()() = *result;
  }
};

REGISTER_KERNEL_BUILDER(Name("Ackermann").Device(DEVICE_CPU), AckermannOp);
