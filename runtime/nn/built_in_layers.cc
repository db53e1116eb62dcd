#include "runtime/nn/built_in_layers.h"

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/nn/settings.h"

namespace opforge::runtime::nn {
namespace {

struct LayerCall {
  // Of the type of the first bottom.
  Output Param(std::string_view name, Span<int64_t> shape, float bound) const {
    return layer.RandomParam(name, writer.device(), bottoms[0].dtype(), shape, bound);
  }

  Layer& layer;
  const NodeWriter& writer;
  const Settings& settings;
  Span<Output> bottoms;
};

void ExpectShape(Output bottom, const PartialTensorShape& shape, std::string_view layout) {
  if (shape.IsCompatibleWith(bottom.shape())) return;
  throw Error(errors::InvalidArgument("'", bottom, "' has shape ", bottom.shape(),
                                      ", but must have shape ", shape, ", which is ", layout));
}

// Weights and biases start as PyTorch's do, so that its recipes carry over.
float InitialBound(double fan_in) { return static_cast<float>(1 / std::sqrt(fan_in)); }

Output AddBias(const LayerCall& use, Output x, int64_t size, float bound) {
  if (!use.settings.Bool("bias")) return x;
  return use.writer.Op("BiasAdd", {x, use.Param("bias", {size}, bound)});
}

std::vector<int64_t> Window(int64_t size) { return {1, size, size, 1}; }

Output Linear(const LayerCall& use) {
  const Output x = use.bottoms[0];
  const int64_t in = use.settings.Int("in_features"), out = use.settings.Int("out_features");
  ExpectShape(x, {-1, in}, "[batch, in_features]");
  const float bound = InitialBound(static_cast<double>(in));
  const Output weight = use.Param("weight", {in, out}, bound);
  return AddBias(use, use.writer.Op("MatMul", {x, weight}), out, bound);
}

Output Conv2d(const LayerCall& use) {
  const Output x = use.bottoms[0];
  const int64_t in = use.settings.Int("in_channels"), out = use.settings.Int("out_channels");
  const int64_t size = use.settings.Int("kernel_size");
  ExpectShape(x, {-1, -1, -1, in}, "[batch, height, width, in_channels]");
  const float bound = InitialBound(std::pow(size, 2) * static_cast<double>(in));
  const Output weight = use.Param("weight", {size, size, in, out}, bound);
  const Output y = use.writer.Op(
      "Conv2D", {x, weight},
      {{"strides", Window(use.settings.Int("stride"))}, {"padding", use.settings["padding"]}});
  return AddBias(use, y, out, bound);
}

Output MaxPool2d(const LayerCall& use) {
  const int64_t size = use.settings.Int("kernel_size"), stride = use.settings.Int("stride");
  return use.writer.Op("MaxPool", {use.bottoms[0]},
                       {{"ksize", Window(size)},
                        {"strides", Window(stride == 0 ? size : stride)},
                        {"padding", use.settings["padding"]}});
}

Output Flatten(const LayerCall& use) {
  const Output x = use.bottoms[0];
  PartialTensorShape example = x.shape();
  if (example.dims() > 0) example.RemoveDim(0);
  if (x.shape().dims() < 1 || example.num_elements() < 1) {
    throw Error(errors::InvalidArgument("'", x, "' has shape ", x.shape(),
                                        ", but must have a batch dimension, and known sizes "
                                        "above 0 after it"));
  }
  return use.writer.Op("Reshape", {x, use.writer.Integers({-1, example.num_elements()})});
}

Output MeanOfAll(const NodeWriter& writer, Output x) {
  if (x.shape().unknown_rank()) x = writer.Op("Reshape", {x, writer.Integers({-1})});
  std::vector<int64_t> axes(x.shape().dims());
  std::iota(axes.begin(), axes.end(), 0);
  return writer.Op("Mean", {x, writer.Integers(axes)});
}

// Refuses to broadcast: [n] against [n,1] would give a wrong loss that still goes down.
Output SquaredError(const LayerCall& use) {
  ExpectShape(use.bottoms[1], use.bottoms[0].shape(), "that of the predictions");
  const Output difference = use.writer.Op("Sub", {use.bottoms[0], use.bottoms[1]});
  return MeanOfAll(use.writer, use.writer.Op("Square", {difference}));
}

Output CrossEntropy(const LayerCall& use) {
  const char* op = DataTypeIsInteger(use.bottoms[1].dtype()) ? "SparseSoftmaxCrossEntropyWithLogits"
                                                             : "SoftmaxCrossEntropyWithLogits";
  return MeanOfAll(use.writer, use.writer.Op(op, {use.bottoms[0], use.bottoms[1]}));
}

struct Kind {
  std::string_view name;
  Output (*forward)(const LayerCall& use);
  std::vector<std::string_view> bottoms;
  std::vector<const char*> attrs;
};

const std::vector<Kind>& Kinds() {
  constexpr const char* kBias = "bias: bool = true";
  constexpr const char* kPadding = "padding: {'VALID', 'SAME'} = 'VALID'";
  static const auto* const kinds = new std::vector<Kind>{
      {"Linear", Linear, {"x"}, {"in_features: int >= 1", "out_features: int >= 1", kBias}},
      {"Conv2d",
       Conv2d,
       {"images"},
       {"in_channels: int >= 1", "out_channels: int >= 1", "kernel_size: int >= 1",
        "stride: int >= 1 = 1", kPadding, kBias}},
      {"MaxPool2d",
       MaxPool2d,
       {"images"},
       {"kernel_size: int >= 1", "stride: int >= 0 = 0", kPadding}},
      {"Flatten", Flatten, {"x"}, {}},
      {"SquaredError", SquaredError, {"predictions", "targets"}, {}},
      {"CrossEntropy", CrossEntropy, {"logits", "labels"}, {}},
  };
  return *kinds;
}

}  // namespace

ForwardFunction BuiltInLayer(std::string_view kind, AttrList attrs) {
  const Kind& found = FindKind("layer", kind, Kinds());
  return [&found, settings = Settings(kind, found.attrs, std::move(attrs))](
             Layer& layer, const NodeWriter& writer, Span<Output> bottoms) {
    if (bottoms.size() != found.bottoms.size()) {
      throw Error(errors::InvalidArgument("it needs ", found.bottoms.size(), " (",
                                          StrJoin(found.bottoms, ", "),
                                          ") as its bottoms, but was given ", bottoms.size()));
    }
    return std::vector<Output>{found.forward({layer, writer, settings, bottoms})};
  };
}

ForwardFunction OpLayer(std::string op, AttrList attrs) {
  return [op = std::move(op), attrs = std::move(attrs)](Layer& /*layer*/, const NodeWriter& writer,
                                                        Span<Output> bottoms) {
    const Node* node = writer.Op(op, {bottoms.begin(), bottoms.end()}, attrs).node;
    std::vector<Output> tops;
    tops.reserve(node->op->num_outputs);
    for (int i = 0; i < node->op->num_outputs; ++i) tops.push_back({node, i});
    return tops;
  };
}

}  // namespace opforge::runtime::nn
