// A convolution and its two gradients, each as a matrix product.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/window.h"

namespace opforge::standard::dense {

// The channels fall into groups, and each group of outputs sees one group of inputs.
struct Convolution : Geometry {
  int64_t groups() const { return channels / group_inputs; }
  int64_t group_outputs() const { return outputs / groups(); }
  // Whether each of several input channels is a group of its own.
  bool is_depthwise() const { return group_inputs == 1 && channels > 1; }

  int64_t group_inputs;  // The filter's third size.
  int64_t outputs;       // Its fourth.
};

// Checks the shapes of a convolution's arguments, whose sizes may be unknown, and fills in `conv`.
Status Describe(const Window& window, const PartialTensorShape& input,
                const PartialTensorShape& filter, Convolution* conv);
// The same for a gradient op, which is given the gradient of the output too.
Status DescribeGradient(const Window& window, const PartialTensorShape& input,
                        const PartialTensorShape& filter, const PartialTensorShape& out_backprop,
                        Convolution* conv);
// The same for Conv2DBackpropInput's kernel, which reads the input's shape from `input_sizes`.
Status DescribeTransposed(const Window& window, const Tensor& input_sizes,
                          const TensorShape& filter, const TensorShape& out_backprop,
                          Convolution* conv);
// The same for a filter of the shape [height, width, input channels, multiplier].
Status DescribeDepthwise(const Window& window, const PartialTensorShape& input,
                         const PartialTensorShape& filter, Convolution* conv);

inline TensorShape InputShape(const Convolution& conv) {
  return {conv.batch, conv.y.input, conv.x.input, conv.channels};
}
inline TensorShape OutputShape(const Convolution& conv) {
  return {conv.batch, conv.y.output, conv.x.output, conv.outputs};
}

// Each computes its last argument from the two before it. All three must have elements.
template <typename T>
struct Convolve {
  static void Forward(OpKernelContext* context, const Convolution& conv, const T* input,
                      const T* filter, T* output);
  static void ToFilter(OpKernelContext* context, const Convolution& conv, const T* input,
                       const T* output, T* filter);
  static void ToInput(OpKernelContext* context, const Convolution& conv, const T* filter,
                      const T* output, T* input);
};

extern template struct Convolve<float>;
extern template struct Convolve<double>;

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_
