// The gated activation of Llama's feed-forward layers, in one pass over memory.

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("SiluAndMul")
    .Attr("T: {float, bfloat16}")
    .Input("x: T[..., C]")
    .Output("y: T[..., C / 2]")
    .SetIsBatchable()
    .Doc("Gives silu(gate) * up, where gate and up are the two halves of each row.");

template <typename T>
class SiluAndMulOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const auto x = context->input(0).flat_inner_dims<T>();
    OP_REQUIRES(context, x.dimension(1) % 2 == 0,
                errors::InvalidArgument("a row must have two halves, but has ", x.dimension(1),
                                        " elements"));
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto y = output->flat_inner_dims<T>();
    const int64 columns = y.dimension(1);
    context->ParallelFor(y.dimension(0), 2 * columns, [&](int64 begin, int64 end) {
      for (int64 row = begin; row < end; ++row) {
        for (int64 i = 0; i < columns; ++i) {
          const float gate = x(row, i), up = x(row, columns + i);
          y(row, i) = gate * math::sigmoid(gate) * up;
        }
      }
    });
  }
};

REGISTER_KERNEL_BUILDER(
    Name("SiluAndMul").Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(),
    SiluAndMulOp<float>);
REGISTER_KERNEL_BUILDER(
    Name("SiluAndMul").Device(DEVICE_CPU).TypeConstraint<bfloat16>("T").WritesAllOutputs(),
    SiluAndMulOp<bfloat16>);
