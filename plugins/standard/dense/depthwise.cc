#include "plugins/standard/dense/depthwise.h"

#include <algorithm>
#include <type_traits>

#include "plugins/standard/dense/cpu.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/dense/simd/depthwise_kernels.h"

namespace opforge::standard::dense {
namespace {

// Returns the input with each channel repeated for each of its outputs.
template <typename T>
Scratch<T> RepeatChannels(OpKernelContext* context, const Convolution& conv, const T* input) {
  Scratch<T> repeated(context, {conv.batch, conv.y.input, conv.x.input, conv.outputs});
  const int64_t times = conv.group_outputs();
  context->ParallelFor(InputShape(conv).num_elements(), times, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::fill_n(repeated.data() + i * times, times, input[i]);
  });
  return repeated;
}

}  // namespace

template <typename T>
void ConvolveDepthwise(OpKernelContext* context, const Convolution& conv, const T* input,
                       const T* filter, T* output, const Epilogue& epilogue) {
  Scratch<T> repeated;
  if (conv.outputs != conv.channels) {
    repeated = RepeatChannels(context, conv, input);
    input = repeated.data();
  }
  void (*convolve)(const DepthwiseRow<T>&) = nullptr;
  WithActiveIsa([&](auto bytes) { convolve = &ConvolveDepthwiseRow<bytes(), T>; });
  Finish<T> finish = {nullptr, nullptr, -Activation::kInfinity, Activation::kInfinity};
  if constexpr (std::is_same_v<T, float>) finish = epilogue.finish();

  const Axis &y = conv.y, &x = conv.x;
  const int64_t channels = conv.outputs;
  const int64_t input_row = x.input * channels, output_row = x.output * channels;
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t top = row % y.output * y.stride - y.before;
      const int64_t first = DivideUp(std::max<int64_t>(-top, 0), y.dilation);
      const int64_t last =
          std::min(y.size, DivideUp(std::max<int64_t>(y.input - top, 0), y.dilation));
      DepthwiseRow<T> task = {input,    filter,     0,        0,
                              channels, x.input,    x.output, x.size,
                              x.stride, x.dilation, x.before, output + row * output_row,
                              finish};
      if (first < last) {
        task.input += (row / y.output * y.input + top + first * y.dilation) * input_row;
        task.filter += first * x.size * channels;
        task.rows = last - first;
        task.row_step = task.rows > 1 ? y.dilation * input_row : 0;
      }
      convolve(task);
      if constexpr (std::is_same_v<T, float>)
        epilogue.activation.Curve(task.output, 1, output_row, 0);
    }
  };
  context->ParallelFor(conv.batch * y.output, output_row * (y.size * x.size / 16 + 1), run);
}

template void ConvolveDepthwise(OpKernelContext*, const Convolution&, const float*, const float*,
                                float*, const Epilogue&);
template void ConvolveDepthwise(OpKernelContext*, const Convolution&, const double*, const double*,
                                double*, const Epilogue&);

}  // namespace opforge::standard::dense
