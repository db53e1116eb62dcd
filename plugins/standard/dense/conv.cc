// Conv2D, its gradients for the input and for the filter, and its depthwise form.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/dense/convolve.h"
#include "plugins/standard/dense/window.h"

namespace opforge::standard::dense {
namespace {

Status ForwardShape(InferenceContext* c) {
  Window window;
  Convolution conv;
  OPFORGE_RETURN_IF_ERROR(window.Read(*c));
  OPFORGE_RETURN_IF_ERROR(Describe(window, InputShape(c, 0), InputShape(c, 1), &conv));
  c->set_output(0, window.OutputShape(c, c->input(0), conv, c->Dim(c->input(1), 3)));
  return OkStatus();
}

// `result` is the shape of the input (0) or the filter (1), whichever the gradient is for.
Status GradientShape(InferenceContext* c, int index, ShapeHandle result) {
  Window window;
  Convolution conv;
  const PartialTensorShape sizes = c->ToPartialTensorShape(result);
  OPFORGE_RETURN_IF_ERROR(window.Read(*c));
  OPFORGE_RETURN_IF_ERROR(DescribeGradient(window, index == 0 ? sizes : InputShape(c, 0),
                                           index == 1 ? sizes : InputShape(c, 1), InputShape(c, 2),
                                           &conv));
  c->set_output(0, c->RankKnown(result) ? result : c->UnknownShapeOfRank(4));
  return OkStatus();
}

Status InputGradientShape(InferenceContext* c) {
  ShapeHandle input;
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &input));
  if (c->Rank(input) == 2) {
    input = c->MakeShape(
        {c->Dim(c->input(2), 0), c->Dim(input, 0), c->Dim(input, 1), c->Dim(c->input(1), 2)});
  }
  return GradientShape(c, 0, input);
}

Status FilterGradientShape(InferenceContext* c) {
  ShapeHandle filter;
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(1, &filter));
  return GradientShape(c, 1, filter);
}

// The attrs of all three ops, and the end of their docs.
#define OPFORGE_CONVOLUTION(doc)                                                                   \
  Attr("T: {float, double}")                                                                       \
      .Attr("strides: list(int)")                                                                  \
      .Attr("use_cudnn_on_gpu: bool = true")                                                       \
      .Attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")                                              \
      .Attr("explicit_paddings: list(int) = []")                                                   \
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")                                              \
      .Attr("dilations: list(int) = [1, 1, 1, 1]")                                                 \
      .Doc(                                                                                        \
          doc                                                                                      \
          "strides: How far the filter moves, as [1, down, across, 1].\n"                          \
          "use_cudnn_on_gpu: A hint in TensorFlow's graphs, which has no effect.\n"                \
          "padding: VALID adds no zeros. SAME adds enough for ceil(size / stride) outputs, with\n" \
          "  an odd one at the end. EXPLICIT adds those of `explicit_paddings`.\n"                 \
          "explicit_paddings: [0, 0, top, bottom, left, right, 0, 0], for EXPLICIT.\n"             \
          "data_format: Only NHWC is supported.\n"                                                 \
          "dilations: How far apart the filter's taps lie, as [1, down, across, 1].\n")

REGISTER_OP("Conv2D")
    .Input("input: T")
    .Input("filter: T")
    .Output("output: T")
    .SetShapeFn(ForwardShape)
    .OPFORGE_CONVOLUTION(R"doc(
Slides a filter over a batch of images. The filter is not flipped.

If the input has g times the channels that the filter takes, both they and the output channels fall
into g groups, and each group of outputs sees only its own group of inputs.

input: Of shape [batch, height, width, input channels].
filter: Of shape [height, width, input channels, output channels].
output: Of shape [batch, height, width, output channels].
)doc");

REGISTER_OP("Conv2DBackpropInput")
    .Input("input_sizes: int32")
    .Input("filter: T")
    .Input("out_backprop: T")
    .Output("output: T")
    .SetShapeFn(InputGradientShape)
    .OPFORGE_CONVOLUTION(R"doc(
Gives the gradient of Conv2D for its input, which is also called a transposed convolution.

input_sizes: The input's shape, or only its height and width.
filter: The filter of Conv2D.
out_backprop: The gradient for the output of Conv2D.
output: The gradient for the input.
)doc");

REGISTER_OP("Conv2DBackpropFilter")
    .Input("input: T")
    .Input("filter_sizes: int32")
    .Input("out_backprop: T")
    .Output("output: T")
    .SetShapeFn(FilterGradientShape)
    .OPFORGE_CONVOLUTION(R"doc(
Gives the gradient of Conv2D for its filter.

input: The input of Conv2D.
filter_sizes: The filter's shape.
out_backprop: The gradient for the output of Conv2D.
output: The gradient for the filter.
)doc");

REGISTER_OP("DepthwiseConv2dNative")
    .Input("input: T")
    .Input("filter: T")
    .Output("output: T")
    .Attr("T: {float, double}")
    .Attr("strides: list(int)")
    .Attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")
    .Attr("explicit_paddings: list(int) = []")
    .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
    .Attr("dilations: list(int) = [1, 1, 1, 1]")
    .SetShapeFn([](InferenceContext* c) {
      Window window;
      Convolution conv;
      OPFORGE_RETURN_IF_ERROR(window.Read(*c));
      OPFORGE_RETURN_IF_ERROR(DescribeDepthwise(window, InputShape(c, 0), InputShape(c, 1), &conv));
      return SetOutputShape(c, window.OutputShape(c, c->input(0), conv, c->MakeDim(conv.outputs)));
    })
    .Doc(R"doc(
Slides filters over each channel of a batch of images by itself. The attrs are those of Conv2D.

input: Of shape [batch, height, width, channels].
filter: Of shape [height, width, channels, multiplier].
output: Of shape [batch, height, width, channels * multiplier].
)doc");

// Makes the output with one of Convolve's functions. A sum of nothing is zero.
template <typename T>
Status Produce(OpKernelContext* context, const Convolution& conv, const TensorShape& shape,
               decltype(&Convolve<T>::Forward) function, const Tensor& a, const Tensor& b) {
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
  T* result = output->flat<T>().data();
  if (a.NumElements() == 0 || b.NumElements() == 0 || output->NumElements() == 0) {
    std::fill_n(result, output->NumElements(), T());
  } else {
    function(context, conv, a.flat<T>().data(), b.flat<T>().data(), result);
  }
  return OkStatus();
}

template <typename T, auto kDescribe>
class ForwardOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    const Tensor &input = context->input(0), &filter = context->input(1);
    Convolution conv;
    OPFORGE_RETURN_IF_ERROR(kDescribe(window, input.shape(), filter.shape(), &conv));
    return Produce<T>(context, conv, OutputShape(conv), &Convolve<T>::Forward, input, filter);
  }
};

template <typename T>
using Conv2DOp = ForwardOp<T, Describe>;
template <typename T>
using DepthwiseOp = ForwardOp<T, DescribeDepthwise>;

template <typename T>
class Conv2DBackpropInputOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    const Tensor &filter = context->input(1), &gradient = context->input(2);
    Convolution conv;
    OPFORGE_RETURN_IF_ERROR(
        DescribeTransposed(window, context->input(0), filter.shape(), gradient.shape(), &conv));
    return Produce<T>(context, conv, InputShape(conv), &Convolve<T>::ToInput, filter, gradient);
  }
};

template <typename T>
class Conv2DBackpropFilterOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    const Tensor &input = context->input(0), &gradient = context->input(2);
    TensorShape filter;
    OPFORGE_RETURN_IF_ERROR(ReadShape("filter_sizes", context->input(1), &filter));
    Convolution conv;
    OPFORGE_RETURN_IF_ERROR(
        DescribeGradient(window, input.shape(), filter, gradient.shape(), &conv));
    return Produce<T>(context, conv, filter, &Convolve<T>::ToFilter, input, gradient);
  }
};

OPFORGE_REGISTER_WINDOW_KERNELS("Conv2D", Conv2DOp);
OPFORGE_REGISTER_WINDOW_KERNELS("DepthwiseConv2dNative", DepthwiseOp);
OPFORGE_REGISTER_WINDOW_KERNELS("Conv2DBackpropInput", Conv2DBackpropInputOp);
OPFORGE_REGISTER_WINDOW_KERNELS("Conv2DBackpropFilter", Conv2DBackpropFilterOp);

}  // namespace
}  // namespace opforge::standard::dense
