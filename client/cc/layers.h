// The built-in layers. Images are [batch, height, width, channels].

#ifndef OPFORGE_CC_LAYERS_H_
#define OPFORGE_CC_LAYERS_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/cc/arguments.h"
#include "opforge/cc/layer.h"

namespace opforge {
namespace detail {

// A layer whose forward function is the library's.
class LibraryLayer : public nn::Layer {
 protected:
  // `field` says whether `text` is a kind or an op.
  LibraryLayer(OF_String OF_LayerSpec::*field, std::string text, AttrList attrs)
      : field_(field), text_(std::move(text)), attrs_(std::move(attrs)), abi_(ToAbi(attrs_)) {}

 private:
  OutputList Forward(const Scope& scope, const OutputList& bottoms) final {
    return Apply(scope, bottoms);
  }
  void Describe(OF_LayerSpec* spec) const final {
    spec->*field_ = ToAbi(text_);
    spec->attrs = abi_.data();
    spec->num_attrs = static_cast<int32_t>(abi_.size());
  }

  OF_String OF_LayerSpec::*field_;
  std::string text_;
  AttrList attrs_;
  std::vector<OF_Attr> abi_;
};

}  // namespace detail

namespace nn {

// Any op, standard or from a plugin: the bottoms are its inputs, and the tops its outputs.
struct OpLayer : detail::LibraryLayer {
  // Takes the op's name, and any attrs that the bottoms do not decide.
  explicit OpLayer(std::string op, AttrList attrs = {})
      : LibraryLayer(&OF_LayerSpec::op, std::move(op), std::move(attrs)) {}
};

// Computes max(x, 0) for each element.
struct ReLU : OpLayer {
  ReLU() : OpLayer("Relu") {}
};

// Computes 1 / (1 + e^-x) for each element.
struct Sigmoid : OpLayer {
  Sigmoid() : OpLayer("Sigmoid") {}
};

// Computes x * weight + bias, where the weight is [in_features, out_features].
struct Linear : detail::LibraryLayer {
  // If `bias` is false, the weight is the layer's only parameter.
  Linear(int64_t in_features, int64_t out_features, bool bias = true)
      : LibraryLayer(
            &OF_LayerSpec::kind, "Linear",
            {{"in_features", in_features}, {"out_features", out_features}, {"bias", bias}}) {}
};

// Computes a 2-D convolution. The weight is [kernel_size, kernel_size, in_channels, out_channels].
// `padding` is "VALID" or "SAME".
struct Conv2d : detail::LibraryLayer {
  // The window is square, and moves by `stride` along both the height and the width.
  Conv2d(int64_t in_channels, int64_t out_channels, int64_t kernel_size, int64_t stride = 1,
         const std::string& padding = "VALID", bool bias = true)
      : LibraryLayer(&OF_LayerSpec::kind, "Conv2d",
                     {{"in_channels", in_channels},
                      {"out_channels", out_channels},
                      {"kernel_size", kernel_size},
                      {"stride", stride},
                      {"padding", padding},
                      {"bias", bias}}) {}
};

// Keeps the largest element of each square window, in each channel.
struct MaxPool2d : detail::LibraryLayer {
  // A `stride` of 0 is the kernel's size. `padding` is "VALID" or "SAME".
  explicit MaxPool2d(int64_t kernel_size, int64_t stride = 0, const std::string& padding = "VALID")
      : LibraryLayer(&OF_LayerSpec::kind, "MaxPool2d",
                     {{"kernel_size", kernel_size}, {"stride", stride}, {"padding", padding}}) {}
};

// Folds all dimensions but the first into one.
struct Flatten : detail::LibraryLayer {
  Flatten() : LibraryLayer(&OF_LayerSpec::kind, "Flatten", {}) {}
};

// Computes the mean squared difference of predictions and targets, which have the same shape.
struct SquaredError : detail::LibraryLayer {
  SquaredError() : LibraryLayer(&OF_LayerSpec::kind, "SquaredError", {}) {}
};

// Computes the mean cross-entropy of logits [batch, classes] and labels, which are class numbers or
// rows of probabilities.
struct CrossEntropy : detail::LibraryLayer {
  CrossEntropy() : LibraryLayer(&OF_LayerSpec::kind, "CrossEntropy", {}) {}
};

}  // namespace nn
}  // namespace opforge

#endif  // OPFORGE_CC_LAYERS_H_
