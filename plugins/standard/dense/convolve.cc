#include "plugins/standard/dense/convolve.h"

#include <algorithm>

#include "plugins/standard/arguments.h"
#include "plugins/standard/dense/depthwise.h"
#include "plugins/standard/dense/patches.h"
#include "plugins/standard/dense/product.h"
#include "plugins/standard/dense/scratch.h"

namespace opforge::standard::dense {
namespace {

// One product for each group. Both `b` and `c` have a column for each output channel.
template <typename T>
void MultiplyGroups(OpKernelContext* context, const Convolution& conv, const T* images,
                    const Walk& rows, const Walk& depth, const T* b, T* c) {
  for (int64_t group = 0; group < conv.groups(); ++group) {
    const int64_t channel = group * conv.group_outputs();
    Multiply<T>(context, {images + group * conv.group_inputs, rows, depth, b + channel,
                          conv.outputs, false, conv.group_outputs(), c + channel, conv.outputs});
  }
}

// The input's gradient in two steps, for a band of output rows at a time. A product gives each
// output pixel's gradient for its whole patch, which fills vectors however few the channels are.
// Each input pixel then sums its entries in the patches that cover it.
template <typename T>
class InputGradient {
 public:
  InputGradient(OpKernelContext* context, const Convolution& conv, const T* filter)
      : conv_(conv),
        patch_(conv.y.size * conv.x.size * conv.group_inputs),
        patch_stride_(RoundUp(patch_, 16)),
        band_rows_(std::clamp<int64_t>(kBandPixels / conv.x.output, 1, conv.y.output)),
        band_images_(std::max<int64_t>(kBandPixels / (conv.y.output * conv.x.output), 1)),
        patches_(context, {context->num_threads(), std::min(band_images_, conv.batch), band_rows_,
                           conv.x.output, patch_stride_}),
        packed_(context, {context->num_threads(), PackedSize(conv.group_outputs())}),
        columns_(context, {conv.x.input}),
        filter_(filter) {
    for (int64_t x = 0; x < conv.x.input; ++x) {
      columns_.data()[x] = Locate(conv.x, x, 0, conv.x.output, patch_stride_, conv.group_inputs);
    }
  }

  int64_t ImageCost() const {
    return conv_.y.output * conv_.x.output * patch_stride_ / 16 * (conv_.outputs / 2 + 4);
  }

  // Computes the images [begin, end).
  void Run(int64_t begin, int64_t end, int worker, const T* output, T* input) const {
    const int64_t height = conv_.y.output, width = conv_.x.output;
    const int64_t image_size = conv_.y.input * conv_.x.input * conv_.channels;
    T* const patches = patches_[worker];
    for (int64_t image = begin; image < end; image += band_images_) {
      const int64_t images = std::min(band_images_, end - image);
      if (band_rows_ < height) std::fill_n(input + image * image_size, image_size, T());
      for (int64_t top = 0; top < height; top += band_rows_) {
        const int64_t rows = std::min(band_rows_, height - top);
        for (int64_t group = 0; group < conv_.groups(); ++group) {
          const int64_t channel = group * conv_.group_outputs();
          MultiplyHere<T>({output + (image * height + top) * width * conv_.outputs + channel,
                           Walk::Line(images * rows * width, conv_.outputs),
                           Walk::Line(conv_.group_outputs(), 1), filter_ + channel, conv_.outputs,
                           true, patch_, patches, patch_stride_},
                          packed_[worker]);
          for (int64_t i = 0; i < images; ++i) {
            Gather(patches + i * rows * width * patch_stride_, top, top + rows,
                   input + (image + i) * image_size + group * conv_.group_inputs);
          }
        }
      }
    }
  }

 private:
  // Enough to repay packing the filter, and few enough for the patches to stay in the cache.
  static constexpr int64_t kBandPixels = 256;

  // Where an input's entries are along one axis, among the patches of the outputs [begin, end).
  static Taps Locate(const Axis& axis, int64_t input, int64_t begin, int64_t end,
                     int64_t output_stride, int64_t tap_stride) {
    const Taps outputs = axis.OutputsOver(input, begin, end);
    if (outputs.count == 0) return {0, 0};
    const int64_t tap = (input + axis.before - outputs.first * axis.stride) / axis.dilation;
    return {(outputs.first - begin) * output_stride + tap * tap_stride, outputs.count};
  }

  // How far apart they are: a later output has the input at an earlier tap.
  static int64_t Step(const Axis& axis, int64_t output_stride, int64_t tap_stride) {
    const int64_t outputs = axis.OutputStep(), taps = outputs * axis.stride / axis.dilation;
    const bool is_taken = outputs < axis.output && taps < axis.size;
    return is_taken ? outputs * output_stride - taps * tap_stride : 0;
  }

  // Sums the patches of the output rows [top, bottom) into one image.
  void Gather(const T* patches, int64_t top, int64_t bottom, T* image) const {
    const Axis &y = conv_.y, &x = conv_.x;
    const int64_t output_row = x.output * patch_stride_, tap_row = x.size * conv_.group_inputs;
    WindowRow windows = {{},
                         Step(y, output_row, tap_row),
                         columns_.data(),
                         Step(x, patch_stride_, conv_.group_inputs),
                         x.input,
                         conv_.channels,
                         conv_.group_inputs};
    int64_t begin = 0, end = y.input;
    const bool is_whole = band_rows_ == y.output;
    if (!is_whole) {
      begin = std::max(begin, top * y.stride - y.before);
      end = std::min(end, (bottom - 1) * y.stride + (y.size - 1) * y.dilation - y.before + 1);
    }
    for (int64_t row = begin; row < end; ++row) {
      windows.rows = Locate(y, row, top, bottom, output_row, tap_row);
      (is_whole ? kernels_.sum : kernels_.add_sum)(windows, patches,
                                                   image + row * x.input * conv_.channels);
    }
  }

  const WindowKernels<T> kernels_ = ActiveWindowKernels<T>();
  const Convolution& conv_;
  const int64_t patch_, patch_stride_;
  // A band is some rows of one image, or some whole images.
  const int64_t band_rows_, band_images_;
  const Scratch<T> patches_, packed_;
  const Scratch<Taps> columns_;
  const T* const filter_;
};

}  // namespace

Status Describe(const Window& window, const PartialTensorShape& input,
                const PartialTensorShape& filter, Convolution* conv) {
  OPFORGE_RETURN_IF_ERROR(
      CheckImages("filter", filter, "[height, width, input channels, output channels]"));
  OPFORGE_RETURN_IF_ERROR(window.Place("input", input, &filter, conv));
  conv->group_inputs = SizeOf(filter, 2);
  conv->outputs = SizeOf(filter, 3);
  if (conv->channels < 0 || conv->group_inputs < 0 || conv->channels == conv->group_inputs) {
    return OkStatus();
  }
  // There are no groups, as in the gradient of a depthwise convolution of no channels.
  if (conv->channels == 0 && conv->outputs <= 0) return OkStatus();
  if (conv->channels == 0 || conv->group_inputs == 0 || conv->channels % conv->group_inputs != 0) {
    return errors::InvalidArgument("input ", input, " has ", conv->channels,
                                   " channels, but filter ", filter, " takes ", conv->group_inputs,
                                   ", or a multiple of that in groups");
  }
  if (conv->outputs >= 0 && conv->outputs % conv->groups() != 0) {
    return errors::InvalidArgument("input ", input, " has ", conv->groups(),
                                   " groups of channels for filter ", filter, ", whose ",
                                   conv->outputs, " output channels must be a multiple of that");
  }
  return OkStatus();
}

Status DescribeGradient(const Window& window, const PartialTensorShape& input,
                        const PartialTensorShape& filter, const PartialTensorShape& out_backprop,
                        Convolution* conv) {
  OPFORGE_RETURN_IF_ERROR(Describe(window, input, filter, conv));
  return CheckShapeOf("output", OutputShape(*conv), "out_backprop", out_backprop);
}

Status DescribeTransposed(const Window& window, const Tensor& input_sizes,
                          const TensorShape& filter, const TensorShape& out_backprop,
                          Convolution* conv) {
  TensorShape input;
  OPFORGE_RETURN_IF_ERROR(ReadShape("input_sizes", input_sizes, &input));
  if (input.dims() == 2 && filter.dims() == 4 && out_backprop.dims() == 4) {
    input = {out_backprop.dim_size(0), input.dim_size(0), input.dim_size(1), filter.dim_size(2)};
  }
  return DescribeGradient(window, input, filter, out_backprop, conv);
}

Status DescribeDepthwise(const Window& window, const PartialTensorShape& input,
                         const PartialTensorShape& filter, Convolution* conv) {
  OPFORGE_RETURN_IF_ERROR(
      CheckImages("filter", filter, "[height, width, input channels, multiplier]"));
  OPFORGE_RETURN_IF_ERROR(window.Place("input", input, &filter, conv));
  const int64_t channels = SizeOf(filter, 2), multiplier = SizeOf(filter, 3);
  if (channels >= 0 && conv->channels >= 0 && channels != conv->channels) {
    return errors::InvalidArgument("input ", input, " has ", conv->channels,
                                   " channels, but filter ", filter, " takes ", channels);
  }
  conv->channels = std::max(conv->channels, channels);
  conv->group_inputs = 1;
  conv->outputs = -1;
  if (conv->channels >= 0 && multiplier >= 0 &&
      __builtin_mul_overflow(conv->channels, multiplier, &conv->outputs)) {
    return errors::InvalidArgument("filter ", filter, " has too many output channels");
  }
  return OkStatus();
}

template <typename T>
void Convolve<T>::Forward(OpKernelContext* context, const Convolution& conv, const T* input,
                          const T* filter, T* output) {
  if (conv.is_depthwise()) return ConvolveDepthwise(context, conv, input, filter, output);
  const Patches<T> patches(context, conv, input);
  MultiplyGroups(context, conv, patches.data(), patches.pixels(), patches.taps(), filter, output);
}

template <typename T>
void Convolve<T>::ToFilter(OpKernelContext* context, const Convolution& conv, const T* input,
                           const T* output, T* filter) {
  const Patches<T> patches(context, conv, input);
  MultiplyGroups(context, conv, patches.data(), patches.taps(), patches.pixels(), output, filter);
}

template <typename T>
void Convolve<T>::ToInput(OpKernelContext* context, const Convolution& conv, const T* filter,
                          const T* output, T* input) {
  const InputGradient<T> gradient(context, conv, filter);
  context->ParallelFor(conv.batch, gradient.ImageCost(),
                       [&](int64_t begin, int64_t end, int worker) {
                         gradient.Run(begin, end, worker, output, input);
                       });
}

template struct Convolve<float>;
template struct Convolve<double>;

}  // namespace opforge::standard::dense
