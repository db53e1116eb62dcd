// Patches: the input of a convolution, as the left operand of a product.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_PATCHES_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_PATCHES_H_

#include <algorithm>
#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/convolve.h"
#include "plugins/standard/dense/product.h"
#include "plugins/standard/dense/scratch.h"

namespace opforge::standard::dense {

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

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_PATCHES_H_
