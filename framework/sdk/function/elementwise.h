// One element of an elementwise function, or of one of its derivatives, by dual numbers. The loop
// on the CPU and the kernel on a GPU both call this code.

#ifndef OPFORGE_SDK_FUNCTION_ELEMENTWISE_H_
#define OPFORGE_SDK_FUNCTION_ELEMENTWISE_H_

#include <cstddef>
#include <type_traits>

#include "opforge/sdk/function/dual.h"
#include "opforge/sdk/function/signature.h"

namespace opforge::function_detail {

// Both classes below access the element's numbers through a `Memory`, which has these methods for
// the parameter at `index`:
//
//   Has(index)                         Whether an optional input is given.
//   Value<X>(index), SetValue(index, x)
//   Tangent<Real>(index, direction)
//   Gradient<Real>(index), SetGradient(index, x)

template <int kOrder, typename Real, typename Memory>
OPFORGE_INLINE Jet<Real, kOrder> LoadJet(const Memory& memory, size_t index) {
  Real directions[2] = {};
  if constexpr (kOrder > 0) directions[0] = memory.template Tangent<Real>(index, 0);
  if constexpr (kOrder > 1) directions[1] = memory.template Tangent<Real>(index, 1);
  return MakeJet<kOrder>(memory.template Value<Real>(index), directions);
}

// Computes the outputs' derivatives in kOrder directions. Order 0 computes the outputs' values.
template <typename Function, typename Real, int kOrder, typename Memory>
class ForwardElement {
 public:
  using T = std::conditional_t<kOrder == 0, Plain<Real>, Jet<Real, kOrder>>;

  OPFORGE_INLINE static void Run(const Memory& memory) {
    ForwardElement access(memory);
    Signature<Function, T>::Call(access);
  }

  template <typename P>
  OPFORGE_INLINE bool Has() const {
    return memory_.Has(P::kIndex);
  }

  template <typename P, typename X>
  OPFORGE_INLINE X Load() const {
    if constexpr (kIsT<X>) {
      return LoadJet<kOrder, Real>(memory_, P::kIndex);
    } else {
      return memory_.template Value<X>(P::kIndex);
    }
  }

  template <typename P, typename X>
  OPFORGE_INLINE void Store([[maybe_unused]] const X& result) const {
    if constexpr (kOrder == 0) {
      memory_.SetValue(P::kIndex, value(result));
    } else if constexpr (kIsT<X>) {
      memory_.SetValue(P::kIndex, HighestDerivative(result) + 0);  // Adding 0 turns -0 into 0.
    }
  }

 private:
  OPFORGE_INLINE explicit ForwardElement(const Memory& memory) : memory_(memory) {}

  const Memory& memory_;
};

// Computes the gradients of ForwardElement's results with respect to kLanes inputs of the type T,
// starting at input number `first`. Each of these inputs gets one direction of an outermost dual
// number. If `first` is a constant, the compiler drops all work for the other inputs.
template <typename Function, typename Real, int kOrder, int kLanes, typename Memory>
class ReverseElement {
 public:
  using T = Dual<Jet<Real, kOrder>, kLanes, /*kIsInlined=*/(kOrder < 2)>;

  OPFORGE_INLINE static void Run(const Memory& memory, int first) {
    ReverseElement access(memory, first);
    Signature<Function, T>::Call(access);
    access.StoreGradients(std::make_index_sequence<Signature<Function>::kCount>());
  }

  template <typename P>
  OPFORGE_INLINE bool Has() const {
    return memory_.Has(P::kIndex);
  }

  template <typename P, typename X>
  OPFORGE_INLINE X Load() const {
    if constexpr (kIsT<X>) {
      T x;
      x.primal = LoadJet<kOrder, Real>(memory_, P::kIndex);
      x.tangents[kLaneOf<P::kIndex>] = IsWanted<P::kIndex>() ? 1 : kNoChange;
      return x;
    } else {
      return memory_.template Value<X>(P::kIndex);
    }
  }

  template <typename P, typename X>
  OPFORGE_INLINE void Store([[maybe_unused]] const X& result) {
    if constexpr (kIsT<X>) {
      Add(memory_.template Gradient<Real>(P::kIndex), result, std::make_index_sequence<kLanes>());
    }
  }

 private:
  template <size_t kIndex>
  static constexpr int kNumberOf = Signature<Function>::template kVariablesBefore<kIndex>;
  template <size_t kIndex>
  static constexpr int kLaneOf = kNumberOf<kIndex> % kLanes;

  OPFORGE_INLINE ReverseElement(const Memory& memory, int first) : memory_(memory), first_(first) {}

  template <size_t kIndex>
  OPFORGE_INLINE bool IsWanted() const {
    constexpr bool kIsVariable = kNumberOf<kIndex + 1> != kNumberOf<kIndex>;
    return kIsVariable && kNumberOf<kIndex> - kLaneOf<kIndex> == first_;
  }

  template <size_t... lane>
  OPFORGE_INLINE void Add(Real gradient, const T& result, std::index_sequence<lane...>) {
    ((sums_[lane] += Scale(gradient, HighestDerivative(result.tangents[lane]))), ...);
  }

  template <size_t... k>
  OPFORGE_INLINE void StoreGradients(std::index_sequence<k...>) const {
    ((IsWanted<k>() ? memory_.SetGradient(k, sums_[kLaneOf<k>]) : void()), ...);
  }

  const Memory& memory_;
  const int first_;
  Real sums_[kLanes] = {};
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_ELEMENTWISE_H_
