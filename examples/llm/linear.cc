// A linear layer for decoding, where one row of input meets weights that are each read only once.

#include <vector>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Linear")
    .Input("x: float[N, I]")
    .Input("weight: float[O, I]")
    .Output("y: float[N, O]")
    .Doc("Multiplies x by the transpose of the weights.");

class LinearOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    if (context->dim("N") != 1) {
      std::vector<Tensor> product;
      OP_REQUIRES_OK(context, context->Call("MatMul", {context->input(0), context->input(1)},
                                            {{"transpose_b", true}}, &product));
      return context->set_output(0, product[0]);
    }
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<float>();
    const auto weight = context->input(1).matrix<float>();
    const auto y = output->flat<float>();
    context->ParallelFor(y.size(), x.size(), [&](int64 begin, int64 end) {
      for (int64 o = begin; o < end; ++o) y(o) = math::dot(x, weight[o]);
    });
  }
};

REGISTER_KERNEL_BUILDER(Name("Linear").Device(DEVICE_CPU).WritesAllOutputs(), LinearOp);
