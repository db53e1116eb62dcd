// AvgPool and its gradient.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/dense/pooling.h"
#include "plugins/standard/dense/scratch.h"
#include "plugins/standard/dense/window.h"

namespace opforge::standard::dense {
namespace {

Status DescribeGradient(const Window& window, const PartialTensorShape& input,
                        const PartialTensorShape& grad, Geometry* pool) {
  OPFORGE_RETURN_IF_ERROR(window.Place("the input of orig_input_shape", input, nullptr, pool));
  return CheckShapeOf("output", PooledShape(*pool), "grad", grad);
}

Status AvgPoolShape(InferenceContext* c) {
  Geometry pool;
  return InferPooledShape(c, "value", &pool);
}

Status AvgPoolGradShape(InferenceContext* c) {
  Window window;
  Geometry pool;
  ShapeHandle input;
  OPFORGE_RETURN_IF_ERROR(window.Read(*c));
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &input));
  OPFORGE_RETURN_IF_ERROR(
      DescribeGradient(window, c->ToPartialTensorShape(input), InputShape(c, 1), &pool));
  c->set_output(0, c->RankKnown(input) ? input : c->UnknownShapeOfRank(4));
  return OkStatus();
}

// The attrs of both ops, and the end of their docs.
#define OPFORGE_AVERAGE_POOLING(doc)                  \
  Attr("ksize: list(int) >= 4")                       \
      .Attr("strides: list(int) >= 4")                \
      .Attr("padding: {'SAME', 'VALID'}")             \
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'") \
      .Attr("T: {float, double}")                     \
      .Doc(doc OPFORGE_POOLING_DOC)

REGISTER_OP("AvgPool")
    .Input("value: T")
    .Output("output: T")
    .SetShapeFn(AvgPoolShape)
    .OPFORGE_AVERAGE_POOLING(R"doc(
Takes the mean of each window of a batch of images.

value: Of shape [batch, height, width, channels].
output: The means, each over the part of its window that lies inside the image.
)doc");

REGISTER_OP("AvgPoolGrad")
    .Input("orig_input_shape: int32")
    .Input("grad: T")
    .Output("output: T")
    .SetShapeFn(AvgPoolGradShape)
    .OPFORGE_AVERAGE_POOLING(R"doc(
Gives the gradient of AvgPool.

orig_input_shape: The shape of the input of AvgPool.
grad: The gradient for the output of AvgPool.
output: The gradient for the input.
)doc");

template <typename T>
class AvgPoolOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    return Pool<T>(context, window, "value", ActiveWindowKernels<T>().mean);
  }
};

// Each window's gradient, divided by the number of its inputs.
template <typename T>
Scratch<T> SharesOf(OpKernelContext* context, const Geometry& pool, const T* grad) {
  Scratch<T> shares(context, PooledShape(pool));
  PoolWindows(context, pool).ForAllRows(context, [&](const WindowRow& windows, int64_t row) {
    for (int64_t x = 0; x < windows.pixels; ++x, row += pool.channels) {
      const auto taps = static_cast<T>(windows.rows.count * windows.columns[x].count);
      for (int64_t c = row; c < row + pool.channels; ++c) shares.data()[c] = grad[c] / taps;
    }
  });
  return shares;
}

// Sets each input pixel to the sum of the shares of the windows that cover it.
template <typename T>
void SumShares(OpKernelContext* context, const Geometry& pool, const T* shares, T* result) {
  const Axis &y = pool.y, &x = pool.x;
  const int64_t pixel = pool.channels, pooled_row = x.output * pixel, row_size = x.input * pixel;
  const Scratch<Taps> columns(context, {x.input});
  for (int64_t i = 0; i < x.input; ++i) {
    const Taps outputs = x.OutputsOver(i, 0, x.output);
    columns.data()[i] = {outputs.first * pixel, outputs.count};
  }
  const auto sum = ActiveWindowKernels<T>().sum;
  context->ParallelFor(pool.batch * y.input, row_size, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      Taps rows = y.OutputsOver(row % y.input, 0, y.output);
      rows.first = (row / y.input * y.output + rows.first) * pooled_row;
      sum({rows, pooled_row, columns.data(), pixel, x.input, pixel, pixel}, shares,
          result + row * row_size);
    }
  });
}

template <typename T>
class AvgPoolGradOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    const Tensor& grad = context->input(1);
    TensorShape input;
    Geometry pool;
    Tensor* output = nullptr;
    OPFORGE_RETURN_IF_ERROR(ReadShape("orig_input_shape", context->input(0), &input));
    OPFORGE_RETURN_IF_ERROR(DescribeGradient(window, input, grad.shape(), &pool));
    OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, input, &output));
    if (output->NumElements() == 0) return OkStatus();
    const Scratch<T> shares = SharesOf(context, pool, grad.flat<T>().data());
    SumShares(context, pool, shares.data(), output->flat<T>().data());
    return OkStatus();
  }
};

OPFORGE_REGISTER_WINDOW_KERNELS("AvgPool", AvgPoolOp);
OPFORGE_REGISTER_WINDOW_KERNELS("AvgPoolGrad", AvgPoolGradOp);

}  // namespace
}  // namespace opforge::standard::dense
