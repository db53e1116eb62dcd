// FusedBatchNormV3: batch normalisation, as a few calls of other standard ops.

#include <string_view>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/cast.h"

namespace opforge::standard {
namespace {

struct Settings {
  Status Read(const NodeInfo& node) {
    std::string_view format;
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("data_format", &format));
    rank = static_cast<int>(format.size());
    axis = static_cast<int>(format.find('C'));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("epsilon", &epsilon));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("exponential_avg_factor", &factor));
    return node.GetAttr("is_training", &is_training);
  }

  // The inputs after x that hold a number for each channel. The others are not read.
  int LastVector() const { return is_training && factor == 1 ? 2 : 4; }

  int rank = 0, axis = 0;  // Of x, and of its channels.
  float epsilon = 0, factor = 0;
  bool is_training = false;
};

REGISTER_OP("FusedBatchNormV3")
    .Input("x: T")
    .Input("scale: U[C]")
    .Input("offset: U[C]")
    .Input("mean: U[?]")
    .Input("variance: U[?]")
    .Output("y: T")
    .Output("batch_mean: U[C]")
    .Output("batch_variance: U[C]")
    .Output("reserve_space_1: U[C]")
    .Output("reserve_space_2: U[C]")
    .Output("reserve_space_3: U[]")
    .Attr("T: {half, bfloat16, float}")
    .Attr("U: {float}")
    .Attr("epsilon: float = 0.0001")
    .Attr("exponential_avg_factor: float = 1")
    .Attr("data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'")
    .Attr("is_training: bool = true")
    .SetShapeFn([](InferenceContext* c) {
      Settings settings;
      ShapeHandle x;
      OPFORGE_RETURN_IF_ERROR(settings.Read(*c));
      OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(0), settings.rank, &x));
      DimensionHandle channels = c->Dim(x, settings.axis);
      for (int i = 1; i <= settings.LastVector(); ++i)
        OPFORGE_RETURN_IF_ERROR(c->Merge(channels, c->Dim(c->input(i), 0), &channels));
      return SetOutputShape(c, x);
    })
    .Doc(R"doc(
Gives (x - mean) * scale / sqrt(variance + epsilon) + offset, with those four for each channel.

batch_mean: The input `mean`. In training, it has moved towards the batch's own.
batch_variance: The same for `variance`, towards the batch's unbiased variance.
reserve_space_1: The mean that x was normalised with.
reserve_space_2: The variance that x was normalised with.
reserve_space_3: Zero.
exponential_avg_factor: How far the mean and the variance move. If it is 1, they are not read.
is_training: Whether x is normalised with its own mean and variance.
)doc");

class BatchNorm {
 public:
  BatchNorm(OpKernelContext* context, const Settings& settings)
      : context_(context), settings_(settings), channels_(context->dim("C")) {}

  Status Run() {
    OPFORGE_RETURN_IF_ERROR(CheckShapes());
    Tensor x, mean = context_->input(3), variance = context_->input(4);
    OPFORGE_RETURN_IF_ERROR(Convert(context_, context_->input(0), DT_FLOAT, &x));
    if (settings_.is_training) mean = MeanOf(x);
    const Tensor centred = Op("Sub", x, AlongChannels(mean));
    if (settings_.is_training) variance = MeanOf(Op("Mul", centred, centred));
    const Tensor scale = Op("Mul", context_->input(1),
                            Op("Rsqrt", Op("AddV2", variance, Scalar(settings_.epsilon))));
    Tensor y =
        Op("AddV2", Op("Mul", centred, AlongChannels(scale)), AlongChannels(context_->input(2)));
    OPFORGE_RETURN_IF_ERROR(Convert(context_, Tensor(y), context_->output_type(0), &y));

    const auto count = static_cast<float>(channels_ == 0 ? 0 : x.NumElements() / channels_);
    context_->set_output(0, y);
    context_->set_output(1, Updated(context_->input(3), mean, 1));
    context_->set_output(
        2, Updated(context_->input(4), variance, count > 1 ? count / (count - 1) : 1));
    context_->set_output(3, mean);
    context_->set_output(4, variance);
    context_->set_output(5, Scalar(0));
    return OkStatus();
  }

 private:
  Status CheckShapes() const {
    static constexpr const char* kNames[] = {"x", "scale", "offset", "mean", "variance"};
    const TensorShape& x = context_->input(0).shape();
    OPFORGE_RETURN_IF_ERROR(CheckRank("x", x, settings_.rank));
    for (int i = 1; i <= settings_.LastVector(); ++i) {
      if (context_->input(i).dim_size(0) == x.dim_size(settings_.axis)) continue;
      return errors::InvalidArgument(kNames[i], " must have shape [", x.dim_size(settings_.axis),
                                     "], as dimension ", settings_.axis, " of x ", x,
                                     " holds the channels, but has shape ",
                                     context_->input(i).shape());
    }
    return OkStatus();
  }

  template <typename... Inputs>
  Tensor Op(std::string_view op, const Inputs&... inputs) const {
    std::vector<Tensor> outputs;
    if (const Status status = context_->Call(op, {inputs...}, {}, &outputs); !status.ok())
      throw Error(status);
    return outputs[0];
  }

  static Tensor Scalar(float number) {
    Tensor scalar(DT_FLOAT, {});
    scalar.scalar<float>()() = number;
    return scalar;
  }

  Tensor MeanOf(const Tensor& x) const {
    Tensor axes(DT_INT32, {settings_.rank - 1});
    for (int d = 0; d + 1 < settings_.rank; ++d)
      axes.vec<int32>()(d) = d < settings_.axis ? d : d + 1;
    return Op("Mean", x, axes);
  }

  Tensor AlongChannels(const Tensor& vector) const {
    TensorShape shape = {channels_};
    while (shape.dims() < settings_.rank - settings_.axis) shape.AddDim(1);
    Tensor aligned;
    aligned.CopyFrom(vector, shape);
    return aligned;
  }

  Tensor Updated(const Tensor& old, const Tensor& own, float correction) const {
    if (!settings_.is_training) return old;
    const Tensor share = Op("Mul", own, Scalar(settings_.factor * correction));
    if (settings_.factor == 1) return share;
    return Op("AddV2", Op("Mul", old, Scalar(1 - settings_.factor)), share);
  }

  OpKernelContext* const context_;
  const Settings& settings_;
  const int64_t channels_;
};

class BatchNormOp : public OpKernel {
 public:
  explicit BatchNormOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, settings_.Read(*context));
  }

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES_OK(context, BatchNorm(context, settings_).Run());
  }

 private:
  Settings settings_;
};

REGISTER_KERNEL_BUILDER(Name("FusedBatchNormV3").Device(DEVICE_CPU).WritesAllOutputs(),
                        BatchNormOp);

}  // namespace
}  // namespace opforge::standard
