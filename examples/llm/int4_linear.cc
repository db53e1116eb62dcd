// A linear layer whose weights have 4 bits each. No tensor has that type, so they travel as uint8.

#include <vector>

#include "opforge/math.h"
#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Int4Linear")
    .Input("x: float[N, I]")
    .Input("codes: uint8[O, GROUPS, 16]")
    .Input("scales: float[O, GROUPS]")
    .Output("y: float[N, O]")
    .Doc(
        R"(Multiplies x by the transpose of a matrix of weights, each of which is scale * (code - 8).

codes: A group is 32 weights of a row. Its byte i has code i in the low half, and i + 16 in the high.
scales: One for each group.)");

class Int4LinearOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES(context, context->dim("I") == 2 * kBytes * context->dim("GROUPS"),
                errors::InvalidArgument("x must have 32 columns for each group of weights"));
    if (context->dim("N") > kFewRows) return ExpandAndMultiply(context);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).matrix<float>();
    const auto codes = context->input(1).tensor<uint8, 3>();
    const auto scales = context->input(2).matrix<float>();
    const auto y = output->matrix<float>();
    context->ParallelFor(y.dimension(1), x.size(), [&](int64 begin, int64 end) {
      for (int64 n = 0; n < y.dimension(0); ++n) {
        for (int64 o = begin; o < end; ++o)
          y(n, o) = Dot(x[n].data(), codes[o].data(), scales[o].data(), scales.dimension(1));
      }
    });
  }

 private:
  static constexpr int kBytes = 16;  // Of a group.
  // With more rows than this, it pays to expand the weights once.
  static constexpr int64 kFewRows = 16;

  static float Low(int byte) { return (byte & 15) - 8; }
  static float High(int byte) { return (byte >> 4) - 8; }

  // Each byte of a group has a sum of its own, so that the inner loop is one vector wide.
  static float Dot(const float* x, const uint8* codes, const float* scales, int64 groups) {
    float sums[kBytes] = {};
    for (int64 group = 0; group < groups; ++group, x += 2 * kBytes, codes += kBytes) {
      for (int i = 0; i < kBytes; ++i)
        sums[i] += scales[group] * (Low(codes[i]) * x[i] + High(codes[i]) * x[i + kBytes]);
    }
    return math::sum(kBytes, [&](int64 i) { return sums[i]; });
  }

  static void ExpandAndMultiply(OpKernelContext* context) {
    const Tensor& x = context->input(0);
    const auto codes = context->input(1).flat_inner_dims<uint8>();
    const auto scales = context->input(2).flat<float>();
    Tensor weights;
    OP_REQUIRES_OK(context, context->allocate_temp(DT_FLOAT, {context->dim("O"), context->dim("I")},
                                                   &weights));
    const auto groups = weights.shaped<float, 2>({scales.size(), 2 * kBytes});
    context->ParallelFor(scales.size(), kBytes, [&](int64 begin, int64 end) {
      for (int64 group = begin; group < end; ++group) {
        for (int i = 0; i < kBytes; ++i) {
          groups(group, i) = scales(group) * Low(codes(group, i));
          groups(group, i + kBytes) = scales(group) * High(codes(group, i));
        }
      }
    });
    std::vector<Tensor> product;
    OP_REQUIRES_OK(context,
                   context->Call("MatMul", {x, weights}, {{"transpose_b", true}}, &product));
    context->set_output(0, product[0]);
  }
};

REGISTER_KERNEL_BUILDER(Name("Int4Linear").Device(DEVICE_CPU).WritesAllOutputs(), Int4LinearOp);
