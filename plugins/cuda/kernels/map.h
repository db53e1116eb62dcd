// Map: a function of single elements over whole tensors, with broadcasting.

#ifndef OPFORGE_PLUGINS_CUDA_KERNELS_MAP_H_
#define OPFORGE_PLUGINS_CUDA_KERNELS_MAP_H_

#include <type_traits>
#include <utility>

#include "plugins/cuda/kernels/kernel.h"

namespace opforge::cuda {

// Where each of N inputs has the element for an element of the output. Neighbouring dimensions
// along which the same inputs repeat count as one, so most calls have one or two.
template <int N>
class Broadcast {
 public:
  // Each input must broadcast to `shape`, which has no size 0.
  Broadcast(const TensorShape& shape, const TensorShape* const (&inputs)[N]) {
    int64_t dense[N];
    for (int64_t& stride : dense) stride = 1;
    for (int back = 1, last_repeats = -1; back <= shape.dims(); ++back) {
      const int64_t size = shape.dim_size(shape.dims() - back);
      if (size == 1) continue;
      int repeats = 0;
      for (int k = 0; k < N; ++k) {
        const int d = inputs[k]->dims() - back;
        if (d < 0 || inputs[k]->dim_size(d) == 1) repeats |= 1 << k;
      }
      if (repeats != std::exchange(last_repeats, repeats)) {
        if (rank_ == kMaxRank) {
          throw Error(errors::Unimplemented("on the GPU, broadcasting may start or stop at most ",
                                            kMaxRank - 1, " times along the shape ", shape));
        }
        for (int k = 0; k < N; ++k) strides_[rank_][k] = (repeats >> k & 1) != 0 ? 0 : dense[k];
        sizes_[rank_++] = 1;
      }
      sizes_[rank_ - 1] *= size;
      for (int k = 0; k < N; ++k) dense[k] *= (repeats >> k & 1) != 0 ? 1 : size;
    }
  }

  // Adds to `offsets`.
  OPFORGE_HOST_DEVICE void Find(int64_t index, int64_t (&offsets)[N]) const {
    for (int d = 0; d < rank_; ++d) {
      const int64_t rest = d + 1 == rank_ ? 0 : index / sizes_[d];
      for (int k = 0; k < N; ++k) offsets[k] += (index - rest * sizes_[d]) * strides_[d][k];
      index = rest;
    }
  }

 private:
  static constexpr int kMaxRank = 8;

  int rank_ = 0;
  int64_t sizes_[kMaxRank] = {};  // From the innermost.
  int64_t strides_[kMaxRank][N] = {};
};

template <typename Function, size_t... K>
struct MapBody {
  template <typename Out, typename... In>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, Out* output, const In*... inputs) const {
    int64_t offsets[sizeof...(K)] = {};
    broadcast.Find(i, offsets);
    output[i] = function(inputs[offsets[K]]...);
  }

  Function function;
  Broadcast<sizeof...(K)> broadcast;
};

// `In` are the element types of the inputs, and the function's result is that of the output.
template <typename... In>
class Map {
  template <typename>
  using Input = const Tensor&;

 public:
  // The inputs must broadcast to the output's shape, and one may share its memory.
  template <typename Function>
  static void Into(OpKernelContext* context, Tensor* output, Function function,
                   Input<In>... inputs) {
    if (output->NumElements() == 0) return;
    using Out = std::invoke_result_t<Function, In...>;
    Out* elements = output->flat<Out>().data();
    const Broadcast<sizeof...(In)> broadcast(output->shape(), {&inputs.shape()...});
    Require(Launch(context, output->NumElements(),
                   Body(function, broadcast, std::index_sequence_for<In...>()), elements,
                   inputs.template flat<In>().data()...));
  }

  // Gives a new tensor with this shape.
  template <typename Function>
  static Tensor New(OpKernelContext* context, const TensorShape& shape, Function function,
                    Input<In>... inputs) {
    using Out = std::invoke_result_t<Function, In...>;
    Tensor result;
    Require(context->allocate_temp(DataTypeToEnum<Out>::value, shape, &result));
    Into(context, &result, function, inputs...);
    return result;
  }

 private:
  template <typename Function, size_t... K>
  static MapBody<Function, K...> Body(Function function, const Broadcast<sizeof...(K)>& broadcast,
                                      std::index_sequence<K...> /*inputs*/) {
    return {function, broadcast};
  }
};

template <typename T>
struct FillBody {
  OPFORGE_HOST_DEVICE void operator()(int64_t i, T* output) const { output[i] = value; }

  T value;
};

// Gives an output one value in all its elements.
template <typename T>
void FillOutput(OpKernelContext* context, int index, const TensorShape& shape, T value) {
  Tensor* output = nullptr;
  Require(context->allocate_output(index, shape, &output));
  Require(Launch(context, output->NumElements(), FillBody<T>{value}, output->flat<T>().data()));
}

// The functions that several ops use. Integers wrap, as on the CPU.

template <typename T>
OPFORGE_HOST_DEVICE auto Wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

#define OPFORGE_UNARY_FUNCTION(Name, result)      \
  struct Name {                                   \
    template <typename T>                         \
    OPFORGE_HOST_DEVICE T operator()(T x) const { \
      return static_cast<T>(result);              \
    }                                             \
  }

#define OPFORGE_BINARY_FUNCTION(Name, Result, result)       \
  struct Name {                                             \
    template <typename T>                                   \
    OPFORGE_HOST_DEVICE Result operator()(T x, T y) const { \
      return static_cast<Result>(result);                   \
    }                                                       \
  }

OPFORGE_UNARY_FUNCTION(Same, x);
OPFORGE_BINARY_FUNCTION(Plus, T, Wrapping(x) + Wrapping(y));
OPFORGE_BINARY_FUNCTION(Minus, T, Wrapping(x) - Wrapping(y));
OPFORGE_BINARY_FUNCTION(Times, T, Wrapping(x) * Wrapping(y));
OPFORGE_BINARY_FUNCTION(Over, T, x / y);
OPFORGE_BINARY_FUNCTION(Larger, T, y > x || y != y ? y : x);

}  // namespace opforge::cuda

#endif  // OPFORGE_PLUGINS_CUDA_KERNELS_MAP_H_
