// The fused convolutions: plain, depthwise and transposed.

#include <algorithm>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/dense/convolve.h"
#include "plugins/standard/dense/depthwise.h"
#include "plugins/standard/dense/fused/fused_op.h"
#include "plugins/standard/dense/fused/magnitudes.h"
#include "plugins/standard/dense/fused/winograd.h"
#include "plugins/standard/dense/patches.h"

namespace opforge::standard::dense {
namespace {

class FusedWindowOp : public FusedOp {
 public:
  explicit FusedWindowOp(OpKernelConstruction* context) : FusedOp(context) {
    OP_REQUIRES_OK(context, window_.Read(*context));
  }

 protected:
  static void MultiplyPatches(OpKernelContext* context, const Convolution& conv, const float* input,
                              const PackedMatrices& filter, const Epilogue& epilogue,
                              float* output) {
    const Patches<float> patches(context, conv, input);
    for (int64_t group = 0; group < conv.groups(); ++group) {
      const int64_t channel = group * conv.group_outputs();
      filter.Multiply(context,
                      {patches.data() + group * conv.group_inputs, patches.pixels(), patches.taps(),
                       group, output + channel, conv.outputs, epilogue.From(channel, channel)});
    }
  }

  const Window& window() const { return window_; }

 private:
  Window window_;
};

// A filter with one input for each group comes with no addend.
template <auto kDescribe>
class ConvolutionOp : public FusedWindowOp {
 public:
  explicit ConvolutionOp(OpKernelConstruction* context) : FusedWindowOp(context) {
    if (kDescribe != &DescribeDepthwise && weights().dim_size(2) != 1) return;
    const int64_t outputs = scale().NumElements();
    scaled_ = Tensor(DT_FLOAT, weights().shape());
    const float *from = FloatsOf(weights()), *factors = FloatsOf(scale());
    float* to = scaled_.flat<float>().data();
    for (int64_t first = 0; first < weights().NumElements(); first += outputs) {
      for (int64_t j = 0; j < outputs; ++j) to[first + j] = from[first + j] * factors[j];
    }
  }

 private:
  Status Run(OpKernelContext* context) override {
    const float* input = FloatsOf(context->input(0));
    Convolution conv;
    OPFORGE_RETURN_IF_ERROR(
        kDescribe(window(), context->input(0).shape(), weights().shape(), &conv));
    return Produce(context, OutputShape(conv), [&](const Epilogue& epilogue, float* output) {
      if (conv.is_depthwise()) {
        ConvolveDepthwise(context, conv, input, FloatsOf(scaled_), output, epilogue);
        return;
      }
      const std::vector<bool> by_winograd = winograd::Suits(conv)
                                                ? winograd::AreAccurate(context, conv, input)
                                                : std::vector<bool>(conv.batch);
      // Each image gets its own method, so that its result does not depend on the rest of the
      // batch.
      for (auto first = by_winograd.begin(); first != by_winograd.end();) {
        const int64_t image = first - by_winograd.begin();
        const int64_t read = image * conv.y.input * conv.x.input * conv.channels;
        const int64_t written = image * conv.y.output * conv.x.output * conv.outputs;
        Convolution part = conv;
        part.batch = std::find(first, by_winograd.end(), !*first) - first;
        RunImages(context, part, *first, input + read, epilogue.From(0, written), output + written);
        first += part.batch;
      }
    });
  }

  void RunImages(OpKernelContext* context, const Convolution& conv, bool by_winograd,
                 const float* input, const Epilogue& epilogue, float* output) {
    if (by_winograd) {
      const PackedMatrices& filter = Packed({0, 0}, [&] {
        return winograd::PackFilter(context, conv, FloatsOf(weights()), FloatsOf(scale()));
      });
      winograd::Convolve(context, conv, input, filter, epilogue, output);
    } else {
      const PackedMatrices& filter =
          Packed({conv.groups(), 0}, [&] { return Pack(context, conv); });
      MultiplyPatches(context, conv, input, filter, epilogue, output);
    }
  }

  PackedMatrices Pack(OpKernelContext* context, const Convolution& conv) const {
    const int64_t depth = weights().NumElements() / conv.outputs, columns = conv.group_outputs();
    PackedMatrices packed(context, conv.groups(), depth, columns);
    context->ParallelFor(depth, conv.outputs, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t first = 0; first < conv.outputs; first += columns) {
          packed.SetRow(first / columns, row, FloatsOf(weights()) + row * conv.outputs + first, 1,
                        FloatsOf(scale()) + first);
        }
      }
    });
    return packed;
  }

  Tensor scaled_;  // The filter times the scale, if it may be depthwise.
};

// Each block of stride x stride outputs depends on the same few inputs. So a plain convolution
// computes a whole block as the channels of one pixel, and a copy lays those out. The node has no
// addend and no dilation.
class TransposedOp : public FusedWindowOp {
  using FusedWindowOp::FusedWindowOp;

  // Returns an axis of the plain convolution. The transposed one writes the input of `axis`.
  static Axis OverBlocks(const Axis& axis) {
    Axis blocks;
    blocks.input = axis.output;
    blocks.output = DivideUp(axis.before + axis.input, axis.stride);
    blocks.size = DivideUp(axis.size, axis.stride);
    blocks.before = blocks.size - 1;
    blocks.after = std::max<int64_t>(blocks.output - blocks.input, 0);
    return blocks;
  }

  Status Run(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Convolution conv;
    OPFORGE_RETURN_IF_ERROR(
        DescribeTransposed(window(), context->input(1), weights().shape(), input.shape(), &conv));
    if (conv.channels != conv.group_inputs) return RunInGroups(context, conv);
    if (WouldSpreadNan(context, conv)) return RunUnpacked(context, conv, scale(), bias());
    const int64_t channels = conv.channels, block_row = conv.x.stride * channels;
    const Convolution plain = {{conv.batch, conv.outputs, OverBlocks(conv.y), OverBlocks(conv.x)},
                               conv.outputs,
                               conv.y.stride * block_row};
    return Produce(context, InputShape(conv), [&](Epilogue epilogue, float* output) {
      const std::vector<float> biases = Repeated(bias(), plain.outputs);
      epilogue.bias = biases.data();
      const Scratch<float> blocks(context, OutputShape(plain));
      const PackedMatrices& filter =
          Packed({conv.y.stride, conv.x.stride}, [&] { return Pack(context, conv, plain); });
      MultiplyPatches(context, plain, FloatsOf(input), filter, epilogue, blocks.data());
      const int64_t width = conv.x.input * channels;
      context->ParallelFor(conv.batch * conv.y.input, width / 4, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          const int64_t y = row % conv.y.input + conv.y.before;
          const float* from = blocks[row / conv.y.input] +
                              y / conv.y.stride * plain.x.output * plain.outputs +
                              y % conv.y.stride * block_row;
          for (int64_t done = 0, count = 0; done < width; done += count) {
            const int64_t x = conv.x.before * channels + done;
            count = std::min(block_row - x % block_row, width - done);
            std::copy_n(from + x / block_row * plain.outputs + x % block_row, count,
                        output + row * width + done);
          }
        }
      });
    });
  }

  // A filter that is used in groups has fewer channels than the output, so a scale or a bias fits
  // both only if it is one number.
  Status RunInGroups(OpKernelContext* context, const Convolution& conv) const {
    for (const Tensor* vector : {&scale(), &bias()}) {
      const auto numbers = vector->flat<float>();
      if (std::count(numbers.begin(), numbers.end(), numbers(0)) == numbers.size()) continue;
      return errors::InvalidArgument("the output has ", conv.channels,
                                     " channels, but the scale or the bias after it has ",
                                     numbers.size());
    }
    return RunUnpacked(context, conv, scale().Slice(0, 1), bias().Slice(0, 1));
  }

  // The packed filter is padded with zeros to whole blocks, and zero times infinity is NaN.
  static bool WouldSpreadNan(OpKernelContext* context, const Convolution& conv) {
    if (conv.y.size % conv.y.stride == 0 && conv.x.size % conv.x.stride == 0) return false;
    const Tensor& input = context->input(0);
    const int64_t rows = conv.batch * conv.y.output;
    if (input.NumElements() == 0) return false;
    const Scratch<float> largest =
        PixelMagnitudes(context, FloatsOf(input), rows, input.NumElements() / rows);
    return std::count(largest.data(), largest.data() + rows, Activation::kInfinity) != 0;
  }

  // `factors` and `offsets` have one number for each channel, or one for all.
  Status RunUnpacked(OpKernelContext* context, const Convolution& conv, const Tensor& factors,
                     const Tensor& offsets) const {
    Tensor results;
    OPFORGE_RETURN_IF_ERROR(context->allocate_temp(DT_FLOAT, InputShape(conv), &results));
    const auto values = results.flat<float>();
    if (values.size() != 0) {
      Convolve<float>::ToInput(context, conv, FloatsOf(weights()), FloatsOf(context->input(0)),
                               values.data());
    }
    const auto by = factors.flat<float>();
    for (int64_t i = 0; i < values.size(); ++i) values(i) *= by(i % by.size());
    return ProduceSum(context, results, offsets);
  }

  static std::vector<float> Repeated(const Tensor& vector, int64_t count) {
    std::vector<float> repeated(count);
    for (int64_t i = 0; i < count; i += vector.NumElements())
      std::copy_n(FloatsOf(vector), vector.NumElements(), &repeated[i]);
    return repeated;
  }

  PackedMatrices Pack(OpKernelContext* context, const Convolution& conv,
                      const Convolution& plain) const {
    const int64_t depth = plain.y.size * plain.x.size * plain.channels;
    const auto filter = weights().tensor<float, 4>();
    const std::vector<float> scales = Repeated(scale(), plain.outputs);
    PackedMatrices packed(context, 1, depth, plain.outputs);
    std::vector<float> values(plain.outputs);
    for (int64_t row = 0; row < depth; ++row) {
      const int64_t tap = row / plain.channels;
      const int64_t top = (plain.y.before - tap / plain.x.size) * conv.y.stride;
      const int64_t left = (plain.x.before - tap % plain.x.size) * conv.x.stride;
      float* next = values.data();
      for (int64_t y = top; y < top + conv.y.stride; ++y) {
        for (int64_t x = left; x < left + conv.x.stride; ++x) {
          for (int64_t i = 0; i < conv.channels; ++i)
            *next++ =
                y < conv.y.size && x < conv.x.size ? filter(y, x, i, row % plain.channels) : 0;
        }
      }
      packed.SetRow(0, row, values.data(), 1, scales.data());
    }
    return packed;
  }
};

#define OPFORGE_REGISTER_FUSED_WINDOW(op, Kernel) \
  OPFORGE_REGISTER_FUSED(op, Kernel)              \
      .Attr("weights: tensor")                    \
      .Attr("strides: list(int)")                 \
      .Attr("padding: string")                    \
      .Attr("explicit_paddings: list(int)")       \
      .Attr("data_format: string")                \
      .Attr("dilations: list(int)")

OPFORGE_REGISTER_FUSED_WINDOW("FusedConv2D", ConvolutionOp<Describe>);
OPFORGE_REGISTER_FUSED_WINDOW("FusedDepthwiseConv2D", ConvolutionOp<DescribeDepthwise>);
OPFORGE_REGISTER_FUSED_WINDOW("FusedConv2DTranspose", TransposedOp).Input("input_sizes: int32");

}  // namespace
}  // namespace opforge::standard::dense
