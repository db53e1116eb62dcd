// The GELU activation, exact or in the approximation that GPT-2 was trained with.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Gelu")
    .Attr("T: {float, bfloat16}")
    .Attr("approximate: bool = false")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .SetIsBatchable()
    .Doc("Gives x times the probability that a standard normal value is below x.");

template <typename T>
class GeluOp : public OpKernel {
 public:
  explicit GeluOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("approximate", &approximate_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<T>();
    const auto y = output->flat<T>();
    context->ParallelFor(x.size(), /*unit_cost=*/2, [&](int64 begin, int64 end) {
      if (approximate_) {
        for (int64 i = begin; i < end; ++i) y(i) = Approximate(x(i));
      } else {
        for (int64 i = begin; i < end; ++i) y(i) = Exact(x(i));
      }
    });
  }

 private:
  static float Exact(float x) { return 0.5f * x * (1 + math::erf(0.70710678f * x)); }

  // (1 + tanh(u)) / 2 is sigmoid(2u).
  static float Approximate(float x) {
    return x * math::sigmoid(2 * 0.79788456f * (x + 0.044715f * x * x * x));
  }

  bool approximate_ = false;
};

REGISTER_KERNEL_BUILDER(
    Name("Gelu").Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(), GeluOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("Gelu").Device(DEVICE_CPU).TypeConstraint<bfloat16>("T").WritesAllOutputs(),
    GeluOp<bfloat16>);
