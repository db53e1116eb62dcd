// How a GPU kernel reaches a function's arguments, which are the caller's tensors of any type.

#ifndef OPFORGE_SDK_FUNCTION_GPU_MEMORY_H_
#define OPFORGE_SDK_FUNCTION_GPU_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "opforge/base/data_type.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/function/signature.h"

namespace opforge::function_detail {

// Returns element i of an array of `dtype` as an X, or zero if there is no array. All threads take
// the same branch, so one kernel serves several types at little cost.
template <typename X>
OPFORGE_INLINE X LoadAs(int32_t dtype, const void* array, int64_t i) {
  if (array == nullptr) return X();
  if constexpr (std::is_floating_point_v<X>) {
    if (dtype == DT_HALF) return static_cast<const half*>(array)[i];
    if (dtype == DT_BFLOAT16) return static_cast<const bfloat16*>(array)[i];
    if (dtype == DT_FLOAT) return static_cast<const float*>(array)[i];
  } else if constexpr (std::is_integral_v<X> && sizeof(X) == sizeof(int64_t)) {
    if (dtype == DT_INT32) return static_cast<const int32_t*>(array)[i];
  }
  return ReadConstant<X>(array, i);
}

// Stores `x` as element i of an array of `dtype`. Does nothing if there is no array.
template <typename X>
OPFORGE_INLINE void StoreAs([[maybe_unused]] int32_t dtype, void* array, int64_t i, X x) {
  if (array == nullptr) return;
  if constexpr (std::is_floating_point_v<X>) {
    const auto narrow = static_cast<float>(x);
    if (dtype == DT_HALF) return void(static_cast<half*>(array)[i] = narrow);
    if (dtype == DT_BFLOAT16) return void(static_cast<bfloat16*>(array)[i] = narrow);
    if (dtype == DT_FLOAT) return void(static_cast<float*>(array)[i] = narrow);
  }
  static_cast<X*>(array)[i] = x;
}

// Describes an argument to a GPU kernel, except for the addresses of its arrays, which are passed
// separately. It holds copies of the sizes and of an attr's value, because the GPU cannot read the
// CPU's memory.
template <int kMostRank>
struct GpuArgument {
  GpuArgument(const OF_FunctionArgument& argument, int rank)
      : stride(argument.stride),
        dtype(argument.dtype),
        is_given(argument.is_given),
        is_attr(argument.is_attr) {
    for (int d = 0; d < rank; ++d) dims[d] = argument.dims[d];
    if (is_attr != 0) std::memcpy(attr, argument.values, detail::RowOf(dtype).size);
  }

  OPFORGE_INLINE OF_FunctionArgument With(void* values, void* first, void* second,
                                          void* gradient) const {
    void* const own = const_cast<unsigned char*>(attr);
    return {"a view",        dims,     0,       stride,
            dtype,           is_given, is_attr, is_attr != 0 ? own : values,
            {first, second}, gradient};
  }

  int64_t dims[kMostRank] = {};
  alignas(int64_t) unsigned char attr[sizeof(int64_t)] = {};
  int64_t stride;
  int32_t dtype;
  uint8_t is_given;
  uint8_t is_attr;
};

// The Memory of elementwise.h, for element i. The gradient of a shared argument is an array of
// partial sums, and this thread writes the sum at `lane`.
struct GpuMemory {
  OPFORGE_INLINE bool Has(size_t index) const { return arguments[index].is_given != 0; }
  template <typename X>
  OPFORGE_INLINE X Value(size_t index) const {
    return Load<X>(index, arguments[index].values);
  }
  template <typename Real>
  OPFORGE_INLINE Real Tangent(size_t index, int direction) const {
    return Load<Real>(index, arguments[index].tangents[direction]);
  }
  template <typename Real>
  OPFORGE_INLINE Real Gradient(size_t index) const {
    return Load<Real>(index, arguments[index].gradient);
  }
  template <typename X>
  OPFORGE_INLINE void SetValue(size_t index, X x) const {
    StoreAs(arguments[index].dtype, arguments[index].values, i, x);
  }
  template <typename Real>
  OPFORGE_INLINE void SetGradient(size_t index, Real x) const {
    const OF_FunctionArgument& argument = arguments[index];
    if (argument.stride != 0 || argument.gradient == nullptr) {
      return StoreAs(argument.dtype, argument.gradient, i, x);
    }
    Real& sum = static_cast<Real*>(argument.gradient)[lane];
    sum = i == lane ? x : sum + x;
  }

  template <typename X>
  OPFORGE_INLINE X Load(size_t index, const void* array) const {
    return LoadAs<X>(arguments[index].dtype, array, i * arguments[index].stride);
  }

  const OF_FunctionArgument* arguments;
  int64_t lane;
  int64_t i;
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_GPU_MEMORY_H_
