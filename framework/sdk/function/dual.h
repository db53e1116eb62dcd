// Dual numbers, for forward mode: a value together with its derivatives in some directions. They
// nest, for derivatives of a higher order.

#ifndef OPFORGE_SDK_FUNCTION_DUAL_H_
#define OPFORGE_SDK_FUNCTION_DUAL_H_

#include <cstddef>
#include <utility>

#include "opforge/sdk/function/number.h"
#include "opforge/sdk/function/operators.h"
#include "opforge/sdk/function/rules.h"

namespace opforge::function_detail {

// V is a float, a double or another Dual. Each level of nesting triples the code of a product, so
// by default the operations of a nested number are not inlined, which saves much compile time.
template <typename V, int kDirections = 1, bool kIsInlined = !kIsT<V>>
struct Dual : Number<Dual<V, kDirections, kIsInlined>> {
  using Primal = V;

  OPFORGE_INLINE Dual() : Dual(0) {}
  template <typename X, IfConstant<X> = 0>
  OPFORGE_INLINE Dual(X constant) : Dual(static_cast<V>(constant), Directions()) {}

#ifdef __clang__
  // With a trivial copy, clang would pass two floats as one small vector, and then could not
  // vectorise the loop that the function is inlined into.
  OPFORGE_INLINE Dual(const Dual& other) : Dual(other, Directions()) {}
  Dual& operator=(const Dual&) = default;
#endif

  template <typename Rule, typename... X>
  OPFORGE_INLINE static Dual Apply(const X&... x) {
    if constexpr (kIsInlined) {
      return Propagate<Rule>(Directions(), x...);
    } else {
      return PropagateInCall<Rule>(x...);
    }
  }
  OPFORGE_INLINE static Dual Select(bool condition, const Dual& a, const Dual& b) {
    return Select(Directions(), condition, a, b);
  }

  V primal;
  V tangents[kDirections];

 private:
  using Directions = std::make_index_sequence<kDirections>;

  template <size_t... k>
  OPFORGE_INLINE Dual(V constant, std::index_sequence<k...>)
      : primal(constant), tangents{(void(k), V(kNoChange))...} {}

  template <size_t... k>
  OPFORGE_INLINE Dual(const Dual& other, std::index_sequence<k...>)
      : primal(other.primal), tangents{other.tangents[k]...} {}

  template <typename Rule, size_t... k>
  OPFORGE_INLINE static Dual Propagate(std::index_sequence<k...>, const Dual& x) {
    Dual y;
    y.primal = Rule::Value(x.primal);
    ((y.tangents[k] = Rule::template Chain<0>(x.tangents[k], y.primal, x.primal)), ...);
    return y;
  }

  template <typename Rule, size_t... k>
  OPFORGE_INLINE static Dual Propagate(std::index_sequence<k...>, const Dual& a, const Dual& b) {
    Dual y;
    y.primal = Rule::Value(a.primal, b.primal);
    ((y.tangents[k] = Rule::template Chain<0>(a.tangents[k], y.primal, a.primal, b.primal) +
                      Rule::template Chain<1>(b.tangents[k], y.primal, a.primal, b.primal)),
     ...);
    return y;
  }

  template <typename Rule, typename... X>
  OPFORGE_HOST_DEVICE __attribute__((noinline)) static Dual PropagateInCall(const X&... x) {
    return Propagate<Rule>(Directions(), x...);
  }

  template <size_t... k>
  OPFORGE_INLINE static Dual Select(std::index_sequence<k...>, bool condition, const Dual& a,
                                    const Dual& b) {
    Dual y;
    y.primal = where(condition, a.primal, b.primal);
    ((y.tangents[k] = where(condition, a.tangents[k], b.tangents[k])), ...);
    return y;
  }
};

namespace rules {

// Scale as a differentiable rule. Each term of the derivative is zero if its `d`, or its tangent of
// `d`, is zero, whatever the factor is.
struct Scaled {
  template <typename V>
  OPFORGE_INLINE static V Value(V d, V factor) {
    return Scale(d, factor);
  }
  template <int kOperand, typename V>
  OPFORGE_INLINE static V Chain(V change, V /*y*/, V d, V factor) {
    return kOperand == 0 ? Scale(change, factor) : Scale(d, change);
  }
};

}  // namespace rules

template <typename V>
OPFORGE_INLINE Dual<V> Scale(const Dual<V>& d, const Dual<V>& factor) {
  return Dual<V>::template Apply<rules::Scaled>(d, factor);
}

// Whether a number and all its derivatives are zero.
template <typename V>
OPFORGE_INLINE bool IsZero(const V& x) {
  if constexpr (kIsT<V>) {
    return IsZero(x.primal) && IsZero(x.tangents[0]);
  } else {
    return x == 0;
  }
}

// Jet<Real, k> carries the mixed derivatives in k directions, one for each level of nesting.
template <typename Real, int kOrder>
struct Nested {
  using Type = Dual<typename Nested<Real, kOrder - 1>::Type>;
};
template <typename Real>
struct Nested<Real, 0> {
  using Type = Real;
};
template <typename Real, int kOrder>
using Jet = typename Nested<Real, kOrder>::Type;

// Returns the jet of an input that has the value x, and the tangent `directions[k]` in direction k.
template <int kOrder, typename Real>
OPFORGE_INLINE Jet<Real, kOrder> MakeJet(Real x, [[maybe_unused]] const Real* directions) {
  if constexpr (kOrder == 0) {
    return x;
  } else {
    Jet<Real, kOrder> jet;
    jet.primal = MakeJet<kOrder - 1>(x, directions);
    jet.tangents[0] = directions[kOrder - 1];
    return jet;
  }
}

// Returns a jet's mixed derivative in all its directions. For order 0, returns the value.
template <typename V>
OPFORGE_INLINE auto HighestDerivative(const V& jet) {
  if constexpr (kIsT<V>) {
    return HighestDerivative(jet.tangents[0]);
  } else {
    return jet;
  }
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_DUAL_H_
