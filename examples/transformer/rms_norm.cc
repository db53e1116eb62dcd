// Root-mean-square normalisation, as in Llama.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("RmsNorm")
    .Attr("T: {float, bfloat16}")
    .Attr("epsilon: float = 1e-6")
    .Input("x: T[..., C]")
    .Input("weight: T[C]")
    .Output("y: T[..., C]")
    .SetIsBatchable()
    .Doc("Divides each row by its root mean square, and multiplies it by the weight.");

template <typename T>
class RmsNormOp : public OpKernel {
 public:
  explicit RmsNormOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("epsilon", &epsilon_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat_inner_dims<T>();
    const auto weight = context->input(1).vec<T>();
    const auto y = output->flat_inner_dims<T>();
    const int64 columns = weight.size();
    context->ParallelFor(x.dimension(0), columns, [&](int64 begin, int64 end) {
      for (int64 row = begin; row < end; ++row) {
        const float scale = math::rsqrt(math::dot(x[row], x[row]) / columns + epsilon_);
        for (int64 i = 0; i < columns; ++i) y(row, i) = x(row, i) * scale * weight(i);
      }
    });
  }

 private:
  float epsilon_ = 0;
};

REGISTER_KERNEL_BUILDER(
    Name("RmsNorm").Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(),
    RmsNormOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("RmsNorm").Device(DEVICE_CPU).TypeConstraint<bfloat16>("T").WritesAllOutputs(),
    RmsNormOp<bfloat16>);
