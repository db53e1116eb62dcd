// Reduce: combining a tensor's elements along some axes, in an order that its shape alone decides.

#ifndef OPFORGE_PLUGINS_CUDA_KERNELS_REDUCE_H_
#define OPFORGE_PLUGINS_CUDA_KERNELS_REDUCE_H_

#include <utility>

#include "plugins/cuda/kernels/kernel.h"

namespace opforge::cuda {

// One pass, from [outer, length, inner] to [outer, lanes, inner]. A lane takes every lanes-th
// element, so that neighbouring threads read neighbouring memory.
template <typename Combine>
struct ReduceBody {
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, const T* input, T* output) const {
    const int64_t width = lanes * inner, first = i % width;
    const T* rows = input + i / width * length * inner;
    T result = rows[first];
    for (int64_t at = first + width; at < length * inner; at += width) {
      result = Combine()(result, rows[at]);
    }
    output[i] = result;
  }

  int64_t length, lanes, inner;
};

// The reduced axes stay, with size 1. `values` must have elements.
template <typename Combine, typename T>
Tensor Reduce(OpKernelContext* context, Tensor values, const standard::AxisSet& reduced) {
  constexpr int64_t kMostInOneLane = 32;
  const TensorShape shape = values.shape();
  int64_t inner = 1;
  for (int d = shape.dims() - 1; d >= 0;) {
    int64_t length = 1;
    for (; d >= 0 && !reduced[d]; --d) inner *= shape.dim_size(d);
    for (; d >= 0 && reduced[d]; --d) length *= shape.dim_size(d);
    while (length > 1) {
      const int64_t lanes = (length - 1) / kMostInOneLane + 1;
      Tensor fewer;
      Require(
          context->allocate_temp(values.dtype(), {values.NumElements() / length * lanes}, &fewer));
      Require(Launch(context, fewer.NumElements(), ReduceBody<Combine>{length, lanes, inner},
                     std::as_const(values).flat<T>().data(), fewer.flat<T>().data()));
      values = std::move(fewer);
      length = lanes;
    }
  }
  values.CopyFrom(values, standard::ReducedShape(shape, reduced, /*keep_dims=*/true));
  return values;
}

}  // namespace opforge::cuda

#endif  // OPFORGE_PLUGINS_CUDA_KERNELS_REDUCE_H_
