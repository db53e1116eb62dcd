// The derivatives of a function over views. Each element of `...` is run on a tape, the tape is run
// backwards, and its memory serves the next element.
//
// With jets as the tape's numbers, the same code gives higher-order derivatives. The forward pass
// differentiates the outputs, and the backward pass differentiates the gradients.

#ifndef OPFORGE_SDK_FUNCTION_RECORDED_LOOP_H_
#define OPFORGE_SDK_FUNCTION_RECORDED_LOOP_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "opforge/base/exception.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/function/recorded_evaluation.h"
#include "opforge/sdk/function/signature.h"
#include "opforge/sdk/function/view_loops.h"

namespace opforge::function_detail {

// One class serves all functions, so it is compiled once for each Real and kOrder.
template <typename Real, int kOrder>
class RecordedLoop {
 public:
  using V = Jet<Real, kOrder>;
  using T = Recorded<V>;

  RecordedLoop(const OF_FunctionFrame& frame, Span<OF_FunctionParameter> parameters)
      : frame_(frame), parameters_(parameters), slots_(lasting_.Zeros<Slot>(parameters.size())) {}

  // `call` calls the function once, with this object as its access to the arguments.
  __attribute__((noinline)) void Run(void (*call)(RecordedLoop&)) {
    ForEachT([&](size_t k) {
      if (IsShared(k)) OpenInput(k, &lasting_);
    });
    for (element_ = 0; element_ < frame_.count; ++element_) {
      tape_.Clear();
      ForEachT([&](size_t k) {
        if (IsOutput(k)) {
          slots_[k].output = tape_.Keep(RecordedOutput<V>(&tape_, SizeOf(k)));
        } else if (!IsShared(k)) {
          OpenInput(k, &tape_);
        }
      });
      call(*this);
      ForEachT([&](size_t k) {
        if (IsOutput(k)) CloseOutput(k);
      });
      if (frame_.is_reverse != 0) tape_.Reverse();
      ForEachT([&](size_t k) {
        if (!IsOutput(k) && !IsShared(k)) CloseInput(k);
      });
    }
    ForEachT([&](size_t k) {
      if (IsShared(k)) CloseInput(k);
    });
  }

  template <typename P>
  bool Has() const {
    return Constants().template Has<P>();
  }

  template <typename P, typename X>
  X Load() const {
    const Slot& slot = slots_[P::kIndex];
    if constexpr (!kIsT<typename P::Element>) {
      return Constants().template Load<P, X>();
    } else if constexpr (P::kRank == 0) {
      return slot.input.Element(0);
    } else if constexpr (P::kIsOutput) {
      return MakeView<X>(Elements<T>{slot.output, 0}, frame_.arguments[P::kIndex]);
    } else {
      return MakeView<X>(slot.input, frame_.arguments[P::kIndex]);
    }
  }

  template <typename P>
  void Store([[maybe_unused]] const typename P::Type& result) {
    if constexpr (kIsT<typename P::Type>) slots_[P::kIndex].output->Cells()[0] = result;
  }

 private:
  struct Slot {
    Elements<const T> input;
    RecordedOutput<V>* output;
  };

  PlainAccess Constants() const { return {frame_.arguments, element_}; }

  template <typename Visit>
  void ForEachT(Visit visit) {
    for (size_t k = 0; k < parameters_.size(); ++k) {
      if (parameters_[k].dtype == OF_INVALID) visit(k);
    }
  }

  bool IsOutput(size_t k) const { return (parameters_[k].flags & OF_PARAMETER_OUTPUT) != 0; }
  bool IsShared(size_t k) const { return !IsOutput(k) && frame_.arguments[k].stride == 0; }
  int64_t SizeOf(size_t k) const { return frame_.arguments[k].size; }

  // Returns the current element's part of one of an argument's arrays.
  Real* PartOf(size_t k, const void* array) const {
    if (array == nullptr) return nullptr;
    return static_cast<Real*>(const_cast<void*>(array)) + element_ * frame_.arguments[k].stride;
  }

  __attribute__((noinline)) void OpenInput(size_t k, [[maybe_unused]] Arena* arena) {
    const OF_FunctionArgument& argument = frame_.arguments[k];
    const Real* const values = PartOf(k, argument.values);
    Real* const gradient = PartOf(k, argument.gradient);
    const int64_t size = SizeOf(k);
    if (gradient != nullptr && !IsShared(k)) std::memset(gradient, 0, size * sizeof(Real));
    if constexpr (kOrder == 0) {
      slots_[k].input = {values, gradient, &tape_};
    } else {
      const Real* const first = PartOf(k, argument.tangents[0]);
      const Real* const last = PartOf(k, argument.tangents[kOrder - 1]);
      V* const jets = arena->Array<V>(size);
      for (int64_t i = 0; i < size; ++i) {
        const Real directions[] = {first[i], last[i]};
        jets[i] = MakeJet<kOrder>(values[i], directions);
      }
      slots_[k].input = {jets, gradient == nullptr ? nullptr : arena->Zeros<V>(size), &tape_};
    }
  }

  void CloseInput([[maybe_unused]] size_t k) {
    if constexpr (kOrder > 0) {
      Real* const gradient = PartOf(k, frame_.arguments[k].gradient);
      const V* const adjoints = slots_[k].input.adjoints;
      const int64_t size = gradient == nullptr ? 0 : SizeOf(k);
      for (int64_t i = 0; i < size; ++i) gradient[i] += HighestDerivative(adjoints[i]);
    }
  }

  void CloseOutput(size_t k) {
    const Real* const gradient = PartOf(k, frame_.arguments[k].gradient);
    RecordedOutput<V>& output = *slots_[k].output;
    if constexpr (kOrder == 0) {
      output.Seed(gradient);
    } else if (const int64_t size = SizeOf(k); frame_.is_reverse != 0) {
      V* const seeds = tape_.template Array<V>(size);
      for (int64_t i = 0; i < size; ++i) seeds[i] = gradient[i];
      output.Seed(seeds);
    } else {
      const V* const jets = output.Read(0, size).values;
      Real* const results = PartOf(k, frame_.arguments[k].values);
      for (int64_t i = 0; i < size; ++i) results[i] = HighestDerivative(jets[i]) + 0;
    }
  }

  const OF_FunctionFrame& frame_;
  const Span<OF_FunctionParameter> parameters_;
  Arena lasting_;  // Holds the inputs that all elements share.
  Slot* const slots_;
  Tape<V> tape_;
  int64_t element_ = 0;
};

template <typename Function, typename Real, int kOrder>
OF_Status* RunRecorded(const OF_FunctionFrame* frame) {
  using Loop = RecordedLoop<Real, kOrder>;
  return detail::Guard([frame] {
    Loop(*frame, {Signature<Function>::kParameters, Signature<Function>::kCount})
        .Run([](Loop& access) { Signature<Function, typename Loop::T>::Call(access); });
    return OkStatus();
  });
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_RECORDED_LOOP_H_
