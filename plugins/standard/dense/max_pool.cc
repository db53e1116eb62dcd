// MaxPool, its gradient, and the gradient of that.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/dense/pooling.h"
#include "plugins/standard/dense/window.h"

namespace opforge::standard::dense {
namespace {

// Of MaxPoolGrad, `grad` is like the output of MaxPool; of MaxPoolGradGrad, like its input.
Status CheckGradientArguments(const Geometry& pool, const PartialTensorShape& orig_output,
                              const PartialTensorShape& grad, bool grad_is_pooled) {
  OPFORGE_RETURN_IF_ERROR(CheckShapeOf("output", PooledShape(pool), "orig_output", orig_output));
  if (grad_is_pooled) return CheckShapeOf("output", PooledShape(pool), "grad", grad);
  return CheckShapeOf("input", {pool.batch, pool.y.input, pool.x.input, pool.channels}, "grad",
                      grad);
}

Status MaxPoolShape(InferenceContext* c) {
  Geometry pool;
  return InferPooledShape(c, "input", &pool);
}

template <bool kGradIsPooled>
Status GradientShape(InferenceContext* c) {
  Geometry pool;
  OPFORGE_RETURN_IF_ERROR(InferPooledShape(c, "orig_input", &pool));
  OPFORGE_RETURN_IF_ERROR(
      CheckGradientArguments(pool, InputShape(c, 1), InputShape(c, 2), kGradIsPooled));
  return kGradIsPooled ? shape_inference::UnchangedShapeWithRank(c, 4) : OkStatus();
}

#define OPFORGE_EXPLICIT_PADDINGS_DOC                                         \
  "explicit_paddings: How far windows reach out if padding is EXPLICIT, as\n" \
  "  [0, 0, top, bottom, left, right, 0, 0].\n"

REGISTER_OP("MaxPool")
    .Input("input: T")
    .Output("output: T")
    .Attr("T: {float, double} = DT_FLOAT")
    .Attr("ksize: list(int) >= 4")
    .Attr("strides: list(int) >= 4")
    .Attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")
    .Attr("explicit_paddings: list(int) = []")
    .Attr("data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'")
    .SetShapeFn(MaxPoolShape)
    .Doc(R"doc(
Takes the maximum of each window of a batch of images.

input: Of shape [batch, height, width, channels].
output: The maxima. That of a window with a NaN is NaN.
)doc" OPFORGE_POOLING_DOC OPFORGE_EXPLICIT_PADDINGS_DOC);

REGISTER_OP("MaxPoolGrad")
    .Input("orig_input: T")
    .Input("orig_output: T")
    .Input("grad: T")
    .Output("output: T")
    .Attr("ksize: list(int) >= 4")
    .Attr("strides: list(int) >= 4")
    .Attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")
    .Attr("explicit_paddings: list(int) = []")
    .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
    .Attr("T: {float, double} = DT_FLOAT")
    .SetShapeFn(GradientShape<true>)
    .Doc(R"doc(
Gives the gradient of MaxPool. Of a window's equal maxima, the first gets all of it.

orig_input: The input of MaxPool.
orig_output: The output of MaxPool. Only its shape is used.
grad: The gradient for that output.
output: The gradient for the input.
)doc" OPFORGE_POOLING_DOC OPFORGE_EXPLICIT_PADDINGS_DOC);

REGISTER_OP("MaxPoolGradGrad")
    .Input("orig_input: T")
    .Input("orig_output: T")
    .Input("grad: T")
    .Output("output: T")
    .Attr("ksize: list(int) >= 4")
    .Attr("strides: list(int) >= 4")
    .Attr("padding: {'SAME', 'VALID'}")
    .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
    .Attr("T: {float, double}")
    .SetShapeFn(GradientShape<false>)
    .Doc(R"doc(
Gives the gradient of MaxPoolGrad, by taking from `grad` where each window has its maximum.

orig_input: The input of MaxPool.
orig_output: The output of MaxPool. Only its shape is used.
grad: The gradient for the output of MaxPoolGrad.
output: The gradient for the `grad` of MaxPoolGrad.
)doc" OPFORGE_POOLING_DOC);

template <typename T>
class MaxPoolOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    return Pool<T>(context, window, "input", ActiveWindowKernels<T>().max);
  }
};

template <typename T>
void PutAtMaxima(OpKernelContext* context, const Geometry& pool, const T* input, const T* grad,
                 T* result) {
  const auto overlaps = [](const Axis& axis) { return axis.output > 1 && axis.stride < axis.size; };
  const auto tiles = [](const Axis& axis) {
    return axis.stride == axis.size && axis.output * axis.size - axis.before >= axis.input;
  };
  const WindowKernels<T> kernels = ActiveWindowKernels<T>();
  const auto route = overlaps(pool.y) || overlaps(pool.x) ? kernels.add_at_max : kernels.put_at_max;
  const bool sets_all = tiles(pool.y) && tiles(pool.x);
  const int64_t image_size = pool.y.input * pool.x.input * pool.channels, rows = pool.y.output;
  const PoolWindows all(context, pool);
  // An image stays with one thread, as rows of windows may overlap.
  context->ParallelFor(pool.batch, 3 * rows * all.RowCost(), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      if (!sets_all) std::fill_n(result + image * image_size, image_size, T());
      all.ForRows(image * rows, (image + 1) * rows, [&](const WindowRow& windows, int64_t row) {
        route(windows, input, grad + row, result);
      });
    }
  });
}

template <typename T>
void TakeAtMaxima(OpKernelContext* context, const Geometry& pool, const T* input, const T* grad,
                  T* result) {
  const auto route = ActiveWindowKernels<T>().take_at_max;
  PoolWindows(context, pool).ForAllRows(context, [&](const WindowRow& windows, int64_t row) {
    route(windows, input, grad, result + row);
  });
}

template <typename T, bool kGradIsPooled>
class GradientOp : public WindowOp {
  using WindowOp::WindowOp;

  Status Run(OpKernelContext* context, const Window& window) const override {
    const Tensor &input = context->input(0), &pooled = context->input(1), &grad = context->input(2);
    Geometry pool;
    Tensor* output = nullptr;
    OPFORGE_RETURN_IF_ERROR(window.Place("orig_input", input.shape(), nullptr, &pool));
    OPFORGE_RETURN_IF_ERROR(
        CheckGradientArguments(pool, pooled.shape(), grad.shape(), kGradIsPooled));
    OPFORGE_RETURN_IF_ERROR(
        context->allocate_output(0, (kGradIsPooled ? input : pooled).shape(), &output));
    if (output->NumElements() == 0) return OkStatus();
    const auto function = kGradIsPooled ? &PutAtMaxima<T> : &TakeAtMaxima<T>;
    function(context, pool, input.flat<T>().data(), grad.flat<T>().data(),
             output->flat<T>().data());
    return OkStatus();
  }
};

template <typename T>
using MaxPoolGradOp = GradientOp<T, true>;
template <typename T>
using MaxPoolGradGradOp = GradientOp<T, false>;

OPFORGE_REGISTER_WINDOW_KERNELS("MaxPool", MaxPoolOp);
OPFORGE_REGISTER_WINDOW_KERNELS("MaxPoolGrad", MaxPoolGradOp);
OPFORGE_REGISTER_WINDOW_KERNELS("MaxPoolGradGrad", MaxPoolGradGradOp);

}  // namespace
}  // namespace opforge::standard::dense
