// Layer normalisation, as in GPT-2.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("LayerNorm")
    .Attr("T: {float, bfloat16}")
    .Attr("epsilon: float = 1e-5")
    .Input("x: T[..., C]")
    .Input("weight: T[C]")
    .Input("bias: T[C]")
    .Output("y: T[..., C]")
    .SetIsBatchable()
    .Doc("Gives each row a mean of 0 and a variance of 1, and applies the weight and the bias.");

template <typename T>
class LayerNormOp : public OpKernel {
 public:
  explicit LayerNormOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("epsilon", &epsilon_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat_inner_dims<T>();
    const auto weight = context->input(1).vec<T>(), bias = context->input(2).vec<T>();
    const auto y = output->flat_inner_dims<T>();
    const int64 columns = weight.size();
    context->ParallelFor(x.dimension(0), columns, [&](int64 begin, int64 end) {
      for (int64 row = begin; row < end; ++row) {
        const float mean = math::sum(x[row]) / columns;
        const float squares =
            math::sum(columns, [&](int64 i) { return (x(row, i) - mean) * (x(row, i) - mean); });
        const float scale = math::rsqrt(squares / columns + epsilon_);
        for (int64 i = 0; i < columns; ++i) {
          y(row, i) = (x(row, i) - mean) * scale * weight(i) + bias(i);
        }
      }
    });
  }

 private:
  float epsilon_ = 0;
};

REGISTER_KERNEL_BUILDER(
    Name("LayerNorm").Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(),
    LayerNormOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("LayerNorm").Device(DEVICE_CPU).TypeConstraint<bfloat16>("T").WritesAllOutputs(),
    LayerNormOp<bfloat16>);
