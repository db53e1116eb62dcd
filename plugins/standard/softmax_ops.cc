// Softmax along the last axis, and the cross-entropy losses that are built on it.

#include <algorithm>
#include <cmath>

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/cast.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// What is known of one row of logits x: its softmax is exp(x - largest) / sum.
template <typename T>
struct Row {
  // Turns the row's exponentials into its softmax.
  void Normalize() const {
    T* y = output;
    const T scale = 1 / sum;
#pragma omp simd
    for (int64_t i = 0; i < classes; ++i) y[i] *= scale;
  }

  int64_t index, classes;
  const T* logits;
  T* output;  // Holds the exponentials.
  T largest, sum;
};

// Calls `finish(Row)` for each row. Short rows go in blocks, whose exponentials make one long loop.
template <typename T, typename Finish>
void ForEachRow(OpKernelContext* context, const Tensor& logits, Tensor* output, Finish finish) {
  if (logits.NumElements() == 0) return;
  constexpr int64_t kMostRows = 64, kBlockElements = 2048;
  const int64_t classes = logits.dim_size(logits.dims() - 1), rows = logits.NumElements() / classes;
  const int64_t block = std::clamp<int64_t>(kBlockElements / classes, 1, kMostRows);
  const T* all_x = logits.flat<T>().data();
  T* all_y = output->flat<T>().data();
  const auto run_block = [=](int64_t first, int64_t count) {
    const T* x = all_x + first * classes;
    T* y = all_y + first * classes;
    T largest[kMostRows];
    for (int64_t row = 0; row < count; ++row) {
      const T shift = largest[row] = math::fold(x + row * classes, classes, Larger());
#pragma omp simd
      for (int64_t i = row * classes; i < (row + 1) * classes; ++i) y[i] = x[i] - shift;
    }
#pragma omp simd
    for (int64_t i = 0; i < count * classes; ++i) y[i] = math::exp(y[i]);
    for (int64_t row = 0; row < count; ++row, x += classes, y += classes) {
      finish(Row<T>{first + row, classes, x, y, largest[row], math::fold(y, classes, Plus())});
    }
  };
  const auto cost = static_cast<int64_t>(block * (TunedCycles<T>(24) * classes + 40));
  context->ParallelFor(DivideUp(rows, block), cost, [=](int64_t begin, int64_t end) {
    Tuned<T>([=] {
      for (int64_t b = begin; b < end; ++b) run_block(b * block, std::min(block, rows - b * block));
    });
  });
}

// Gives an input in the type that it is computed in, and a temporary like it for the result.
Status Widen(OpKernelContext* context, const Tensor& input, Tensor* wide, Tensor* result) {
  OPFORGE_RETURN_IF_ERROR(Convert(context, input, ComputedType(input.dtype()), wide));
  return context->allocate_temp(wide->dtype(), wide->shape(), result);
}

template <bool kLogarithm>
Status Softmax(OpKernelContext* context) {
  Tensor logits, result;
  OPFORGE_RETURN_IF_ERROR(Widen(context, context->input(0), &logits, &result));
  WideFloats::Visit(logits.dtype(), [&](auto zero) {
    using T = decltype(zero);
    ForEachRow<T>(context, logits, &result, [](Row<T> row) {
      if (!kLogarithm) return row.Normalize();
      const T log_sum = math::log(row.sum);
#pragma omp simd
      for (int64_t i = 0; i < row.classes; ++i)
        row.output[i] = row.logits[i] - row.largest - log_sum;
    });
  });
  return SetConvertedOutput(context, 0, result);
}

REGISTER_OP("Softmax")
    .Input("logits: T[..., classes]")
    .Output("softmax: T[..., classes]")
    .Attr(Floats::Attr("T"))
    .Doc("Gives exp(logits) / sum(exp(logits)) along the last axis, with no overflow.");

OPFORGE_REGISTER_CPU_FUNCTION("Softmax", Softmax<false>);

REGISTER_OP("LogSoftmax")
    .Input("logits: T[..., classes]")
    .Output("logsoftmax: T[..., classes]")
    .Attr(Floats::Attr("T"))
    .Doc("Gives logits - log(sum(exp(logits))) along the last axis, with no overflow.");

OPFORGE_REGISTER_CPU_FUNCTION("LogSoftmax", Softmax<true>);

// Sets both outputs of a loss. `loss_of(Row)` gives a row's loss, and takes its labels from the
// softmax that is in the row's output.
template <typename LossOf>
Status CrossEntropy(OpKernelContext* context, const Tensor& features, LossOf loss_of) {
  Tensor logits, backprop, loss;
  OPFORGE_RETURN_IF_ERROR(Widen(context, features, &logits, &backprop));
  OPFORGE_RETURN_IF_ERROR(context->allocate_temp(logits.dtype(), {logits.dim_size(0)}, &loss));
  WideFloats::Visit(logits.dtype(), [&](auto zero) {
    using T = decltype(zero);
    T* losses = loss.flat<T>().data();
    std::fill_n(losses, loss.NumElements(), zero);  // For rows of no classes.
    ForEachRow<T>(context, logits, &backprop, [=](Row<T> row) {
      row.Normalize();
      losses[row.index] = loss_of(row);
    });
  });
  OPFORGE_RETURN_IF_ERROR(SetConvertedOutput(context, 0, loss));
  return SetConvertedOutput(context, 1, backprop);
}

REGISTER_OP("SoftmaxCrossEntropyWithLogits")
    .Input("features: T")
    .Input("labels: T")
    .Output("loss: T")
    .Output("backprop: T")
    .Attr(Floats::Attr("T"))
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape;
      OPFORGE_RETURN_IF_ERROR(BroadcastShapes(c, c->input(0), c->input(1), &shape));
      OPFORGE_RETURN_IF_ERROR(c->WithRank(shape, 2, &shape));
      c->set_output(1, shape);
      return SetOutputShape(c, c->Vector(c->Dim(shape, 0)));
    })
    .Doc(R"doc(
Gives the cross-entropy between labels and the softmax of logits, and its gradient.

features: The logits, of shape [batch, classes].
labels: A distribution over the classes in each row. It and `features` broadcast.
loss: One for each row.
backprop: The softmax less the labels, which is the gradient of each row's loss.
)doc");

Status DenseCrossEntropy(OpKernelContext* context) {
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(BroadcastInputShapes(context, &shape));
  OPFORGE_RETURN_IF_ERROR(CheckRank("features and labels", shape, 2));
  Tensor features, expanded, labels;
  OPFORGE_RETURN_IF_ERROR(Expand(context, context->input(0), shape, &features));
  OPFORGE_RETURN_IF_ERROR(Expand(context, context->input(1), shape, &expanded));
  OPFORGE_RETURN_IF_ERROR(Convert(context, expanded, ComputedType(expanded.dtype()), &labels));
  return CrossEntropy(context, features, [all = std::as_const(labels).data()](auto row) {
    using T = decltype(row.sum);
    const T* label = static_cast<const T*>(all) + row.index * row.classes;
    const T log_sum = math::log(row.sum);
    T loss = 0;
#pragma omp simd reduction(+ : loss)
    for (int64_t i = 0; i < row.classes; ++i) {
      loss += label[i] * (log_sum - (row.logits[i] - row.largest));
      row.output[i] -= label[i];
    }
    return loss;
  });
}

OPFORGE_REGISTER_CPU_FUNCTION("SoftmaxCrossEntropyWithLogits", DenseCrossEntropy);

REGISTER_OP("SparseSoftmaxCrossEntropyWithLogits")
    .Input("features: T[batch, classes]")
    .Input("labels: Tlabels[batch]")
    .Output("loss: T[batch]")
    .Output("backprop: T[batch, classes]")
    .Attr(Floats::Attr("T"))
    .Attr("Tlabels: {int32, int64} = DT_INT64")
    .Doc(R"doc(
The same as SoftmaxCrossEntropyWithLogits, for one right class in each row.

features: The logits.
labels: The right classes. One that is not in [0, classes) is an error.
)doc");

Status SparseCrossEntropy(OpKernelContext* context) {
  Integers labels;
  OPFORGE_RETURN_IF_ERROR(
      ReadIndices("labels", context->input(1), context->input(0).dim_size(1), &labels));
  return CrossEntropy(context, context->input(0), [all = labels.data()](auto row) {
    const int64_t label = all[row.index];
    row.output[label] -= 1;
    return math::log(row.sum) - (row.logits[label] - row.largest);
  });
}

OPFORGE_REGISTER_CPU_FUNCTION("SparseSoftmaxCrossEntropyWithLogits", SparseCrossEntropy);

}  // namespace
}  // namespace opforge::standard
