// The bodies of an elementwise function on the CPU: loops that the compiler can vectorise.

#ifndef OPFORGE_SDK_FUNCTION_ELEMENTWISE_LOOPS_H_
#define OPFORGE_SDK_FUNCTION_ELEMENTWISE_LOOPS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "opforge/base/exception.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/function/elementwise.h"

namespace opforge::function_detail {

// The Memory of elementwise.h, for element i. The parameters from kNumVarying on are the same for
// all elements, so the compiler can move what depends only on them out of the loop. If there is a
// parameter at kSwitch, it is a bool whose value is kIsOn.
template <size_t kCount, size_t kNumVarying, size_t kSwitch = kCount, bool kIsOn = false>
struct LoopMemory {
  OPFORGE_INLINE bool Has(size_t index) const { return arguments[index].is_given != 0; }
  template <typename X>
  OPFORGE_INLINE X Value(size_t index) const {
    if constexpr (std::is_same_v<X, bool>) {
      if (index == kSwitch) return kIsOn;
    }
    return ReadConstant<X>(arguments[index].values, index < kNumVarying ? i : 0);
  }
  template <typename Real>
  OPFORGE_INLINE Real Tangent(size_t index, int direction) const {
    return static_cast<const Real*>(arguments[index].tangents[direction])[i];
  }
  template <typename Real>
  OPFORGE_INLINE Real Gradient(size_t index) const {
    return static_cast<const Real*>(arguments[index].gradient)[i];
  }
  template <typename X>
  OPFORGE_INLINE void SetValue(size_t index, X x) const {
    static_cast<X*>(results[index])[i] = x;
  }
  template <typename Real>
  OPFORGE_INLINE void SetGradient(size_t index, Real x) const {
    SetValue(index, x);
  }

  const OF_FunctionArgument* arguments;
  void* results[kCount];
  int64_t i;
};

template <typename Function, typename Real, int kOrder,
          typename = std::make_index_sequence<Signature<Function>::kCount>>
class ElementwiseLoops;

template <typename Function, typename Real, int kOrder, size_t... k>
class ElementwiseLoops<Function, Real, kOrder, std::index_sequence<k...>> {
 public:
  static OF_Status* Forward(const OF_FunctionFrame* frame) { return Run<kForward>(*frame); }

  // One loop computes all gradients. If only some are wanted, each wanted gradient gets its own
  // loop.
  static OF_Status* Reverse(const OF_FunctionFrame* frame) {
    if (((!IsVariable(k) || frame->arguments[k].gradient != nullptr) && ...)) {
      if constexpr (kOrder == 0 || kNumVariables == 1) return Run<kAllGradients>(*frame);
    }
    OF_Status* failure = nullptr;
    ((failure = failure != nullptr ? failure : RunForOne<k>(*frame)), ...);
    return failure;
  }

 private:
  using Parameters = Signature<Function>;
  static constexpr size_t kCount = sizeof...(k);
  static constexpr int kNumVariables = Parameters::kNumVariables;

  // A loop's task is one of these constants, or else the index of the one variable whose gradient
  // the loop computes. For higher orders that variable is chosen at run time, to save compile time.
  static constexpr int kForward = -1, kAllGradients = -2, kChosenGradient = -3;

  static constexpr bool IsVariable(size_t index) {
    const OF_FunctionParameter& parameter = Parameters::kParameters[index];
    return parameter.dtype == OF_INVALID && (parameter.flags & OF_PARAMETER_OUTPUT) == 0;
  }

  // Inputs come before attrs, so the parameters up to the last T are inputs. An integer or a bool
  // after the last T may be an input or an attr, and only the host knows which.
  static constexpr size_t kSureInputs = [] {
    size_t count = 0;
    ((count = IsVariable(k) ? k + 1 : count), ...);
    return count;
  }();
  static constexpr size_t kPossibleInputs = [] {
    size_t count = kSureInputs;
    for (; count < kCount; ++count) {
      const OF_FunctionParameter& parameter = Parameters::kParameters[count];
      const auto dtype = static_cast<DataType>(parameter.dtype);
      if ((parameter.flags & OF_PARAMETER_OUTPUT) != 0) break;
      if (!DataTypeIsInteger(dtype) && dtype != DT_BOOL) break;
    }
    return count;
  }();

  // g++ does not move a branch out of a loop as large as these, and would compute both its sides.
  // So the first bool that may be an attr gets a loop for each of its values.
  static constexpr size_t kSwitch = [] {
    size_t index = kSureInputs;
    while (index < kCount && (Parameters::kParameters[index].dtype != DT_BOOL ||
                              Parameters::kParameters[index].flags != 0)) {
      ++index;
    }
    return index;
  }();

  template <size_t kIndex>
  static OF_Status* RunForOne([[maybe_unused]] const OF_FunctionFrame& frame) {
    if constexpr (IsVariable(kIndex) && kNumVariables > 1) {
      constexpr int kNumber = Parameters::template kVariablesBefore<kIndex>;
      if (frame.arguments[kIndex].gradient != nullptr) {
        return Run < kOrder == 0 ? kNumber : kChosenGradient > (frame, kNumber);
      }
    }
    return nullptr;
  }

  // The general loop, which treats each possible input as varying, is correct for any call. Order 0
  // is common enough to get specialised loops for when those parameters are constant.
  template <int kTask>
  static auto ChooseLoop([[maybe_unused]] const OF_FunctionArgument* arguments) {
    if constexpr (kOrder == 0) {
      if (((k < kSureInputs || k >= kPossibleInputs || arguments[k].stride == 0) && ...)) {
        if constexpr (kSwitch < kCount) {
          if (ReadConstant<bool>(arguments[kSwitch].values, 0)) {
            return &Loop<kTask, LoopMemory<kCount, kSureInputs, kSwitch, true>>;
          }
        }
        return &Loop<kTask, LoopMemory<kCount, kSureInputs, kSwitch, false>>;
      }
    }
    return &Loop<kTask, LoopMemory<kCount, kPossibleInputs>>;
  }

  template <int kTask>
  static OF_Status* Run(const OF_FunctionFrame& frame, int chosen = 0) {
    const OF_FunctionArgument* const arguments = frame.arguments;
    const auto loop = ChooseLoop<kTask>(arguments);
    return detail::Guard([&] {
      loop(frame, chosen, (kTask == kForward ? arguments[k].values : arguments[k].gradient)...);
      return OkStatus();
    });
  }

  template <size_t>
  using Void = void;

  // The result arrays are passed as parameters, because __restrict works only on parameters.
  template <int kTask, typename Memory>
  __attribute__((noinline, flatten)) static void Loop(const OF_FunctionFrame& frame,
                                                      [[maybe_unused]] int chosen,
                                                      Void<k>* __restrict... results) {
    const OF_FunctionArgument arguments[] = {frame.arguments[k]...};
    // An iteration is one long chain of dependent instructions, and is up to a quarter faster if
    // four vectors are interleaved. g++ interleaves floats that way if the loop also computes with
    // a byte.
    [[maybe_unused]] uint8_t turn = 0, byte = 0;
    for (int64_t i = 0, count = frame.count; i < count; ++i) {
      byte ^= ++turn;
      const Memory memory = {arguments, {results...}, i};
      if constexpr (kTask == kForward) {
        ForwardElement<Function, Real, kOrder, Memory>::Run(memory);
      } else if constexpr (kTask == kAllGradients) {
        ReverseElement<Function, Real, kOrder, kNumVariables, Memory>::Run(memory, 0);
      } else {
        ReverseElement<Function, Real, kOrder, 1, Memory>::Run(memory, kTask < 0 ? chosen : kTask);
      }
    }
#ifndef __clang__
    if constexpr (kOrder == 0 && std::is_same_v<Real, float>) asm volatile("" : : "r"(byte));
#endif
  }
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_ELEMENTWISE_LOOPS_H_
