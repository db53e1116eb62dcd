// A transformer's residual connection and the normalisation after it, in one pass.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("AddRmsNorm")
    .Attr("epsilon: double = 1e-6")
    .Input("residual: mutable float[N, C]")
    .Input("weight: float[C]")
    .Input("update: optional float[N, C]")
    .Output("y: float[N, C]")
    .Doc("Adds the update to the residual, and returns the residual's RMS norm.");

class AddRmsNormOp : public OpKernel {
 public:
  explicit AddRmsNormOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("epsilon", &epsilon_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    Tensor residual = context->mutable_input(0);
    const auto x = residual.matrix<float>(), y = output->matrix<float>();
    const auto weight = context->input(1).vec<float>();
    const int64 columns = weight.size();
    context->ParallelFor(x.dimension(0), columns, [&](int64 begin, int64 end) {
      for (int64 row = begin; row < end; ++row) {
        if (context->has_input(2)) {
          const auto update = context->input(2).matrix<float>();
          for (int64 i = 0; i < columns; ++i) x(row, i) += update(row, i);
        }
        const float scale = math::rsqrt(math::dot(x[row], x[row]) / columns + epsilon_);
        for (int64 i = 0; i < columns; ++i) y(row, i) = x(row, i) * scale * weight(i);
      }
    });
  }

 private:
  double epsilon_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("AddRmsNorm").Device(DEVICE_CPU).WritesAllOutputs(), AddRmsNormOp);
