// Softmax along the last axis.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("RowSoftmax")
    .Attr("T: {float, bfloat16}")
    .Input("x: T[..., C]")
    .Output("y: T[..., C]")
    .SetIsBatchable()
    .Doc("Gives exp(x) / sum(exp(x)) along the last axis.");

template <typename T>
class RowSoftmaxOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat_inner_dims<T>();
    const auto y = output->flat_inner_dims<T>();
    const int64 columns = x.dimension(1);
    context->ParallelFor(x.dimension(0), 2 * columns, [&](int64 begin, int64 end) {
      std::vector<float> powers(columns);  // In float, so that a bfloat16 is rounded only once.
      for (int64 row = begin; row < end; ++row) {
        const float largest = math::max(x[row]);
        for (int64 i = 0; i < columns; ++i) powers[i] = math::exp(x(row, i) - largest);
        const float scale = 1 / math::sum(powers);
        for (int64 i = 0; i < columns; ++i) y(row, i) = powers[i] * scale;
      }
    });
  }
};

REGISTER_KERNEL_BUILDER(
    Name("RowSoftmax").Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(),
    RowSoftmaxOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("RowSoftmax").Device(DEVICE_CPU).TypeConstraint<bfloat16>("T").WritesAllOutputs(),
    RowSoftmaxOp<bfloat16>);
