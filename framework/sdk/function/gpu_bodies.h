// The bodies of a function on a GPU, with a thread for each element of `...`. An elementwise
// function has all its derivatives there, and a function over views has only its values.

#ifndef OPFORGE_SDK_FUNCTION_GPU_BODIES_H_
#define OPFORGE_SDK_FUNCTION_GPU_BODIES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "opforge/sdk/function/elementwise.h"
#include "opforge/sdk/function/gpu_launch.h"
#include "opforge/sdk/function/view_loops.h"

namespace opforge::function_detail {

template <typename Function, typename Real, int kOrder, bool kIsReverse>
class GpuElementwise {
 public:
  static OF_Status* Body(const OF_FunctionFrame* frame) {
    return detail::Guard([frame] { return Launch(*frame), OkStatus(); });
  }

  __device__ static void Run(const OF_FunctionArgument* arguments, int64_t lane, int64_t i) {
    const GpuMemory memory = {arguments, lane, i};
    if constexpr (kIsReverse) {
      constexpr int kLanes = Signature<Function>::kNumVariables;
      ReverseElement<Function, Real, kOrder, kLanes, GpuMemory>::Run(memory, 0);
    } else {
      ForwardElement<Function, Real, kOrder, GpuMemory>::Run(memory);
    }
  }

  // Sums terms[lane], terms[lane + step] and so on, below `count`, into sums[lane].
  __device__ void operator()(int64_t lane, const Real* terms, int64_t count, int64_t step,
                             int32_t dtype, void* sums) const {
    Real sum = 0;
    for (int64_t i = lane; i < count; i += step) sum += terms[i];
    StoreAs(dtype, sums, lane, sum);
  }

 private:
  // A shared argument's gradient is summed by kFanIn^2 threads, then by kFanIn, and then by one. So
  // the order of the additions is the same on every GPU.
  static constexpr int64_t kFanIn = 256;

  static void Launch(const OF_FunctionFrame& frame) {
    constexpr DataType kReal = DataTypeToEnum<Real>::value;
    GpuCall call(frame.frame);
    std::vector<OF_FunctionArgument> arguments(frame.arguments,
                                               frame.arguments + Signature<Function>::kCount);
    int64_t lanes = frame.count;
    for (OF_FunctionArgument& argument : arguments) {
      if (argument.stride != 0 || argument.gradient == nullptr) continue;
      lanes = math::min(frame.count, kFanIn * kFanIn);
      argument.gradient = call.Allocate(kReal, lanes + kFanIn);
    }
    GpuKernel<Function, GpuElementwise>::Launch(&call, arguments.data(), frame.count, lanes,
                                                some_function_can_fail);
    for (size_t k = 0; k < arguments.size(); ++k) {
      const OF_FunctionArgument& given = frame.arguments[k];
      if (arguments[k].gradient == given.gradient) continue;
      Real* const terms = static_cast<Real*>(arguments[k].gradient);
      call.Launch(kFanIn, GpuElementwise(), terms, lanes, kFanIn, kReal, terms + lanes);
      call.Launch(1, GpuElementwise(), terms + lanes, kFanIn, 1, given.dtype, given.gradient);
    }
  }
};

// A view's elements have the body's type, so a tensor of any other type is converted as a whole.
template <typename Function, typename Real>
class GpuOverViews {
 public:
  static OF_Status* Body(const OF_FunctionFrame* frame) {
    return detail::Guard([frame] { return Launch(*frame), OkStatus(); });
  }

  __device__ static void Run(const OF_FunctionArgument* arguments, int64_t /*lane*/, int64_t i) {
    PlainAccess access(arguments, i);
    Signature<Function, Plain<Real>>::Call(access);
  }

  // Converts element i.
  __device__ void operator()(int64_t i, int32_t from_type, const void* from, int32_t to_type,
                             void* to) const {
    if (to_type == DT_INT64) return StoreAs(to_type, to, i, LoadAs<int64_t>(from_type, from, i));
    StoreAs(to_type, to, i, LoadAs<Real>(from_type, from, i));
  }

 private:
  static void Launch(const OF_FunctionFrame& frame) {
    GpuCall call(frame.frame);
    std::vector<OF_FunctionArgument> arguments(frame.arguments,
                                               frame.arguments + Signature<Function>::kCount);
    const auto convert = [&](const OF_FunctionArgument& from, const OF_FunctionArgument& to) {
      if (from.values == to.values) return;
      call.Launch(NumbersIn(frame, to), GpuOverViews(), from.dtype, from.values, to.dtype,
                  to.values);
    };
    for (size_t k = 0; k < arguments.size(); ++k) {
      OF_FunctionArgument& argument = arguments[k];
      const int32_t declared = Signature<Function>::kParameters[k].dtype;
      const auto dtype = declared == OF_INVALID ? DataTypeToEnum<Real>::value : DataType(declared);
      if (NumbersIn(frame, argument) == 0) argument.values = nullptr;
      if (argument.dtype == dtype || argument.values == nullptr) continue;
      argument.values = call.Allocate(dtype, NumbersIn(frame, argument));
      argument.dtype = dtype;
      if (!IsOutput(k)) convert(frame.arguments[k], argument);
    }
    GpuKernel<Function, GpuOverViews>::Launch(&call, arguments.data(), frame.count, frame.count,
                                              /*can_fail=*/true);
    for (size_t k = 0; k < arguments.size(); ++k) {
      if (IsOutput(k)) convert(arguments[k], frame.arguments[k]);
    }
  }

  static bool IsOutput(size_t k) {
    return (Signature<Function>::kParameters[k].flags & OF_PARAMETER_OUTPUT) != 0;
  }
  static int64_t NumbersIn(const OF_FunctionFrame& frame, const OF_FunctionArgument& argument) {
    return argument.stride == 0 ? argument.size : frame.count * argument.size;
  }
};

template <typename Function, typename Real, int kOrder, bool kIsReverse>
struct GpuBody {
  static constexpr auto Find() -> OF_Status* (*)(const OF_FunctionFrame*) {
    if constexpr ((kOrder > 0 || kIsReverse) && Signature<Function>::kNumVariables == 0) {
      return nullptr;
    } else if constexpr (Signature<Function>::kIsElementwise) {
      return &GpuElementwise<Function, Real, kOrder, kIsReverse>::Body;
    } else if constexpr (kOrder == 0 && !kIsReverse) {
      return &GpuOverViews<Function, Real>::Body;
    } else {
      return nullptr;
    }
  }
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_GPU_BODIES_H_
