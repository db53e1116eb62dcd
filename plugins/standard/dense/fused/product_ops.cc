// The fused matrix product, and the fused op that has no weights at all.

#include <algorithm>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/fused/fused_op.h"

namespace opforge::standard::dense {
namespace {

// Sums over the last `depth_axes` axes of the input and the first of the weights.
class ProductOp : public FusedOp {
 public:
  explicit ProductOp(OpKernelConstruction* context) : FusedOp(context) {
    int depth_axes = 0;
    OP_REQUIRES_OK(context, context->GetAttr("depth_axes", &depth_axes));
    OP_REQUIRES_OK(context, context->GetAttr("least_rank", &least_rank_));
    OP_REQUIRES_OK(context, context->GetAttr("most_rank", &most_rank_));
    OP_REQUIRES_OK(context, context->GetAttr("is_transposed", &is_transposed_));
    TensorShape shape = weights().shape();
    if (is_transposed_) shape = {shape.dim_size(1), shape.dim_size(0)};
    depth_ = Subshape(shape, 0, depth_axes);
    columns_ = Subshape(shape, depth_axes, shape.dims());
  }

 private:
  Status Run(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    const int row_axes = input.dims() - depth_.dims();
    if (input.dims() < least_rank_ || input.dims() > most_rank_ ||
        Subshape(input.shape(), row_axes, input.dims()) != depth_) {
      return errors::InvalidArgument("the first operand must have rank ", least_rank_,
                                     least_rank_ < most_rank_ ? " or more" : "",
                                     " and end in the sizes ", depth_, " to fit the second, ",
                                     weights().shape(), is_transposed_ ? " transposed" : "",
                                     ", but has shape ", input.shape());
    }
    TensorShape shape = Subshape(input.shape(), 0, row_axes);
    const int64_t rows = shape.num_elements();
    const int64_t depth = depth_.num_elements(), columns = columns_.num_elements();
    for (const int64_t size : columns_.dim_sizes()) shape.AddDim(size);
    return Produce(context, shape, [&](const Epilogue& epilogue, float* output) {
      Packed({}, [&] { return Pack(context, depth, columns); })
          .Multiply(context, {FloatsOf(input), Walk::Line(rows, depth), Walk::Line(depth, 1), 0,
                              output, columns, epilogue});
    });
  }

  PackedMatrices Pack(OpKernelContext* context, int64_t depth, int64_t columns) const {
    PackedMatrices packed(context, 1, depth, columns);
    context->ParallelFor(depth, columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        packed.SetRow(0, row, FloatsOf(weights()) + row * (is_transposed_ ? 1 : columns),
                      is_transposed_ ? depth : 1, FloatsOf(scale()));
      }
    });
    return packed;
  }

  int least_rank_ = 0, most_rank_ = 0;  // Of the input.
  bool is_transposed_ = false;
  TensorShape depth_, columns_;
};

OPFORGE_REGISTER_FUSED("FusedMatMul", ProductOp)
    .Attr("weights: tensor")
    .Attr("depth_axes: int")
    .Attr("least_rank: int")
    .Attr("most_rank: int")
    .Attr("is_transposed: bool");

// The scale and the bias have one shape, in which only the last size may differ from 1. If the node
// stands for a BiasAdd, that size does not broadcast. The node has no addend.
class ScaleOp : public FusedOp {
 public:
  explicit ScaleOp(OpKernelConstruction* context) : FusedOp(context) {
    OP_REQUIRES_OK(context, context->GetAttr("is_bias_add", &is_bias_add_));
  }

 private:
  static constexpr int64_t kBlockElements = 4096;

  Status Run(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    const int64_t channels = scale().NumElements();
    const bool has_channels = input.dims() > 0 && input.dim_size(input.dims() - 1) == channels;
    if (is_bias_add_ && (!has_channels || input.dims() < 2)) {
      return errors::InvalidArgument("value must have at least 2 dimensions and ", channels,
                                     " channels to fit the bias, but has shape ", input.shape());
    }
    if (input.dims() < scale().dims() || (!has_channels && channels != 1)) {
      std::vector<Tensor> scaled;
      OPFORGE_RETURN_IF_ERROR(context->Call("Mul", {input, scale()}, {}, &scaled));
      return ProduceSum(context, scaled[0], bias());
    }
    const float* from = FloatsOf(input);
    Tensor* output = nullptr;
    OPFORGE_RETURN_IF_ERROR(
        context->forward_input_or_allocate_output({0}, 0, input.shape(), &output));
    float* to = output->flat<float>().data();
    const int64_t total = output->NumElements(), block = RoundUp(kBlockElements, channels);
    context->ParallelFor(DivideUp(total, block), block, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * block; first < end * block; first += block)
        RunBlock(from + first, std::min(block, total - first), to + first);
    });
    return OkStatus();
  }

  void RunBlock(const float* from, int64_t count, float* to) const {
    const float *factors = FloatsOf(scale()), *terms = FloatsOf(bias());
    const int64_t channels = scale().NumElements();
    WithActiveIsa([=, low = activation().low(), high = activation().high()](auto /*bytes*/) {
      const auto clamp = [=](float x) { return std::min(std::max(x, low), high); };
      if (channels == 1) {
        const float factor = *factors, term = *terms;
        for (int64_t i = 0; i < count; ++i) to[i] = clamp(from[i] * factor + term);
        return;
      }
      for (int64_t row = 0; row < count; row += channels) {
        for (int64_t j = 0; j < channels; ++j)
          to[row + j] = clamp(from[row + j] * factors[j] + terms[j]);
      }
    });
    activation().Curve(to, 1, count, 0);
  }

  bool is_bias_add_ = false;
};

OPFORGE_REGISTER_FUSED("FusedScale", ScaleOp).Attr("is_bias_add: bool");

}  // namespace
}  // namespace opforge::standard::dense
