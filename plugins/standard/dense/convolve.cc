#include "plugins/standard/dense/convolve.h"

#include <algorithm>

#include "plugins/standard/dense/product.h"
#include "plugins/standard/dense/scratch.h"

namespace opforge::standard::dense {
namespace {

// The input as a matrix, with a row for each output pixel and a column for each tap and channel of
// a group. Only an input that needs padding is copied.
template <typename T>
class Patches {
 public:
  Patches(OpKernelContext* context, const Convolution& conv, const T* input) : data_(input) {
    const Axis &y = conv.y, &x = conv.x;
    if (y.padded() != y.input || x.padded() != x.input) Pad(context, conv);
    const int64_t pixel = conv.channels, row = x.padded() * pixel;
    pixels_ = {{conv.batch, y.output, x.output},
               {y.padded() * row, y.stride * row, x.stride * pixel}};
    taps_ = {{y.size, x.size, conv.group_inputs}, {y.dilation * row, x.dilation * pixel, 1}};
  }

  const T* data() const { return data_; }
  const Walk& pixels() const { return pixels_; }
  const Walk& taps() const { return taps_; }

 private:
  void Pad(OpKernelContext* context, const Convolution& conv) {
    const Axis &y = conv.y, &x = conv.x;
    padded_ = Scratch<T>(context, {conv.batch, y.padded(), x.padded(), conv.channels});
    const int64_t row = x.padded() * conv.channels, inside = x.input * conv.channels;
    context->ParallelFor(conv.batch * y.padded(), row / 2, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t image = i / y.padded(), source = i % y.padded() - y.before;
        T* const first = padded_.data() + i * row;
        T* next = first;
        if (source >= 0 && source < y.input) {
          next = std::fill_n(next, x.before * conv.channels, T());
          next = std::copy_n(data_ + (image * y.input + source) * inside, inside, next);
        }
        std::fill(next, first + row, T());
      }
    });
    data_ = padded_.data();
  }

  const T* data_;
  Scratch<T> padded_;
  Walk pixels_, taps_;
};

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

template <typename T>
void Convolve<T>::Forward(OpKernelContext* context, const Convolution& conv, const T* input,
                          const T* filter, T* output) {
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
