// Softmax along the last axis, and the cross-entropy losses that are built on it.

#include <algorithm>
#include <cmath>

#include "opforge/math.h"
#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/broadcast.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// What is known of one row of logits x: its softmax is exp(x - largest) / sum.
template <typename T>
struct Row {
  using Real = Computed<T>;

  Real Shifted(int64_t i) const { return static_cast<Real>(logits[i]) - largest; }

  // Sets each element of the output to `finish(i, softmax)`.
  template <typename Finish>
  void Write(Finish finish) const {
    const Real scale = 1 / sum;
#pragma omp simd
    for (int64_t i = 0; i < classes; ++i) {
      if constexpr (kIsNarrowFloat<T>) {
        output[i] = finish(i, math::exp(Shifted(i)) * scale);
      } else {
        output[i] = finish(i, output[i] * scale);
      }
    }
  }

  int64_t index, classes;
  const T* logits;
  T* output;  // Holds the exponentials, unless its type is too narrow for them.
  Real largest, sum;
};

constexpr int64_t kMostRows = 64;

// Calls `finish(Row)` for `count` rows from `row` on. Their exponentials make one long loop.
template <typename T, typename Finish>
void RunBlock(Row<T> row, int64_t count, Finish finish) {
  const int64_t classes = row.classes;
  const T* x = row.logits;
  T* y = row.output;
  T largest[kMostRows];
  if constexpr (!kIsNarrowFloat<T>) {
    for (int64_t r = 0; r < count; ++r) {
      const T shift = largest[r] = math::fold(x + r * classes, classes, Larger());
#pragma omp simd
      for (int64_t i = r * classes; i < (r + 1) * classes; ++i) y[i] = x[i] - shift;
    }
#pragma omp simd
    for (int64_t i = 0; i < count * classes; ++i) y[i] = math::exp(y[i]);
  }
  for (int64_t r = 0; r < count; ++r, ++row.index, row.logits += classes, row.output += classes) {
    if constexpr (kIsNarrowFloat<T>) {
      row.largest = math::max(classes, [row](int64_t i) { return row.logits[i]; });
      row.sum = math::sum(classes, [row](int64_t i) { return math::exp(row.Shifted(i)); });
    } else {
      row.largest = largest[r];
      row.sum = math::fold(row.output, classes, Plus());
    }
    finish(row);
  }
}

// Allocates an output like `logits`, and calls `finish(Row)` for each row to fill it.
template <typename Finish>
Status ForEachRow(OpKernelContext* context, const Tensor& logits, int output_index, Finish finish) {
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(output_index, logits.shape(), &output));
  if (logits.NumElements() == 0) return OkStatus();
  constexpr int64_t kBlockElements = 2048;
  const int64_t classes = logits.dim_size(logits.dims() - 1), rows = logits.NumElements() / classes;
  const int64_t block = std::clamp<int64_t>(kBlockElements / classes, 1, kMostRows);
  Floats::Visit(logits.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* x = logits.flat<T>().data();
    T* y = output->flat<T>().data();
    const auto cost = static_cast<int64_t>(block * (TunedCycles<Computed<T>>(24) * classes + 40));
    context->ParallelFor(DivideUp(rows, block), cost, [=](int64_t begin, int64_t end) {
      Tuned<Computed<T>>([=] {
        for (int64_t first = begin * block; first < end * block; first += block) {
          RunBlock<T>({first, classes, x + first * classes, y + first * classes, 0, 0},
                      std::min(block, rows - first), finish);
        }
      });
    });
  });
  return OkStatus();
}

Status Softmax(OpKernelContext* context) {
  return ForEachRow(context, context->input(0), 0, [](auto row) {
    row.Write([](int64_t /*i*/, auto softmax) { return softmax; });
  });
}

Status LogSoftmax(OpKernelContext* context) {
  return ForEachRow(context, context->input(0), 0, [](auto row) {
    const auto log_sum = math::log(row.sum);
    row.Write([=](int64_t i, auto /*softmax*/) { return row.Shifted(i) - log_sum; });
  });
}

REGISTER_OP("Softmax")
    .Input("logits: T[..., classes]")
    .Output("softmax: T[..., classes]")
    .Attr(Floats::Attr("T"))
    .Doc("Gives exp(logits) / sum(exp(logits)) along the last axis, with no overflow.");

OPFORGE_REGISTER_CPU_FUNCTION("Softmax", Softmax);

REGISTER_OP("LogSoftmax")
    .Input("logits: T[..., classes]")
    .Output("logsoftmax: T[..., classes]")
    .Attr(Floats::Attr("T"))
    .Doc("Gives logits - log(sum(exp(logits))) along the last axis, with no overflow.");

OPFORGE_REGISTER_CPU_FUNCTION("LogSoftmax", LogSoftmax);

// Sets both outputs of a loss. `loss_of(Row)` writes a row of the gradient, and returns its loss.
template <typename LossOf>
Status CrossEntropy(OpKernelContext* context, const Tensor& logits, LossOf loss_of) {
  Tensor* loss = nullptr;  // It starts as zeros, for rows of no classes.
  OPFORGE_RETURN_IF_ERROR(AllocateZeros(context, {logits.dim_size(0)}, &loss));
  return ForEachRow(context, logits, 1, [=, losses = loss->data()](auto row) {
    static_cast<decltype(row.output)>(losses)[row.index] = loss_of(row);
  });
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
  Tensor features, labels;
  OPFORGE_RETURN_IF_ERROR(Expand(context, context->input(0), shape, &features));
  OPFORGE_RETURN_IF_ERROR(Expand(context, context->input(1), shape, &labels));
  return CrossEntropy(context, features, [all = std::as_const(labels).data()](auto row) {
    using Real = decltype(row.sum);
    const auto* label = static_cast<decltype(row.logits)>(all) + row.index * row.classes;
    const Real log_sum = math::log(row.sum);
    row.Write([=](int64_t i, Real softmax) { return softmax - static_cast<Real>(label[i]); });
    return math::sum(row.classes, [=](int64_t i) {
      return static_cast<Real>(label[i]) * (log_sum - row.Shifted(i));
    });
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
  const IntegerView labels(context->input(1));
  OPFORGE_RETURN_IF_ERROR(CheckIndices("labels", labels, context->input(0).dim_size(1)));
  return CrossEntropy(context, context->input(0), [labels](auto row) {
    const int64_t label = labels[row.index];
    row.Write([](int64_t /*i*/, auto softmax) { return softmax; });
    row.output[label] = math::exp(row.Shifted(label)) * (1 / row.sum) - 1;
    return math::log(row.sum) - row.Shifted(label);
  });
}

OPFORGE_REGISTER_CPU_FUNCTION("SparseSoftmaxCrossEntropyWithLogits", SparseCrossEntropy);

}  // namespace
}  // namespace opforge::standard
