// Softmax along the last axis, and the cross-entropy losses that are built on it.

#include <cmath>

#include "plugins/cuda/kernels/map.h"
#include "plugins/cuda/kernels/reduce.h"

namespace opforge::cuda {
namespace {

OPFORGE_BINARY_FUNCTION(ExpOfDifference, T, std::exp(x - y));
OPFORGE_BINARY_FUNCTION(SoftmaxLessLabel, T, std::exp(x) - y);
OPFORGE_BINARY_FUNCTION(NegatedProduct, T, -x* y);

struct LogOfShare {
  template <typename T>
  OPFORGE_HOST_DEVICE T operator()(T x, T largest, T sum) const {
    return x - largest - std::log(sum);
  }
};

standard::AxisSet LastAxis(const Tensor& tensor) {
  return standard::AxisSet().set(tensor.dims() - 1);
}

// `logits` must have elements.
template <typename T>
Tensor Softmax(OpKernelContext* context, const Tensor& logits, bool as_logarithm) {
  const Tensor largest = Reduce<Larger, T>(context, logits, LastAxis(logits));
  Tensor result = Map<T, T>::New(context, logits.shape(), ExpOfDifference(), logits, largest);
  // With one class this is `result` itself, which each element then reads before it writes.
  const Tensor sum = Reduce<Plus, T>(context, result, LastAxis(logits));
  if (as_logarithm) {
    Map<T, T, T>::Into(context, &result, LogOfShare(), logits, largest, sum);
  } else {
    Map<T, T>::Into(context, &result, Over(), result, sum);
  }
  return result;
}

template <bool kLogarithm>
struct SoftmaxOp {
  using Types = Floats;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Tensor& logits = context->input(0);
    context->set_output(
        0, logits.NumElements() == 0 ? logits : Softmax<T>(context, logits, kLogarithm));
  }
};

OPFORGE_REGISTER_GPU(Name("Softmax"), SoftmaxOp<false>);
OPFORGE_REGISTER_GPU(Name("LogSoftmax"), SoftmaxOp<true>);

template <typename T>
void SetEmptyLosses(OpKernelContext* context, const TensorShape& shape) {
  FillOutput<T>(context, 0, {shape.dim_size(0)}, 0);
  FillOutput<T>(context, 1, shape, 0);
}

struct DenseCrossEntropy {
  using Types = Floats;
  template <typename T>
  static void Compute(OpKernelContext* context) {
    TensorShape shape;
    Require(standard::BroadcastInputShapes(context, &shape));
    Require(standard::CheckRank("features and labels", shape, 2));
    if (shape.num_elements() == 0) return SetEmptyLosses<T>(context, shape);
    Tensor logits = context->input(0);
    if (logits.shape() != shape) logits = Map<T>::New(context, shape, Same(), logits);
    const Tensor& labels = context->input(1);

    Tensor result = Softmax<T>(context, logits, /*as_logarithm=*/true);
    Tensor loss =
        Reduce<Plus, T>(context, Map<T, T>::New(context, shape, NegatedProduct(), result, labels),
                        LastAxis(logits));
    loss.CopyFrom(loss, {shape.dim_size(0)});
    Map<T, T>::Into(context, &result, SoftmaxLessLabel(), result, labels);
    context->set_output(0, loss);
    context->set_output(1, result);
  }
};

OPFORGE_REGISTER_GPU(Name("SoftmaxCrossEntropyWithLogits"), DenseCrossEntropy);

// The labels come in the CPU's memory, so that one which is out of range is an error.
struct SparseCrossEntropy {
  using Types = Floats;

  // Turns the logarithm of the softmax into the gradient, and takes the loss out of it.
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, const int64_t* labels, T* values, T* loss) const {
    const int64_t row = i / classes;
    const bool is_right = i - row * classes == labels[row];
    if (is_right) loss[row] = -values[i];
    values[i] = std::exp(values[i]) - (is_right ? 1 : 0);
  }

  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Tensor& logits = context->input(0);
    Require(standard::CheckIndices("labels", standard::IntegerView(context->input(1)),
                                   logits.dim_size(1)));
    const standard::Integers indices = standard::ReadIntegers(context->input(1));
    if (logits.NumElements() == 0) return SetEmptyLosses<T>(context, logits.shape());
    Tensor labels, *loss = nullptr;
    Require(context->allocate_temp(DT_INT64, {logits.dim_size(0)}, &labels));
    Require(context->allocate_output(0, &loss));
    // CUDA has read memory that is not pinned by the time that this returns.
    OPFORGE_CUDA_CALL(cudaMemcpyAsync, labels.data(), indices.data(), labels.TotalBytes(),
                      cudaMemcpyHostToDevice, Stream(context));
    Tensor result = Softmax<T>(context, logits, /*as_logarithm=*/true);
    Require(Launch(context, result.NumElements(), SparseCrossEntropy{logits.dim_size(1)},
                   labels.flat<int64_t>().data(), result.flat<T>().data(), loss->flat<T>().data()));
    context->set_output(1, result);
  }

  int64_t classes;
};

OPFORGE_REGISTER_GPU(Name("SparseSoftmaxCrossEntropyWithLogits").HostMemory("labels"),
                     SparseCrossEntropy);

}  // namespace
}  // namespace opforge::cuda
