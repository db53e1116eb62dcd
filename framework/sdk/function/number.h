// The base of every type that is used as a function's T, and Plain, the T that has no derivatives.
//
// T is never a bare float, not even where no derivative is taken. So code that would lose a
// gradient does not compile at all, and `exp(x)` cannot go to the C library.

#ifndef OPFORGE_SDK_FUNCTION_NUMBER_H_
#define OPFORGE_SDK_FUNCTION_NUMBER_H_

#include <type_traits>

#include "opforge/base/macros.h"
#include "opforge/sdk/math/number.h"

namespace opforge::function_detail {

// Whether X is one of C++'s own numbers, which has no derivative.
template <typename X>
inline constexpr bool kIsConstant = math_detail::kIsNumber<X> || std::is_same_v<X, long double>;

template <typename X>
using IfConstant = std::enable_if_t<kIsConstant<X>, int>;

// RefuseCast and RefuseLibraryCall do not depend on T, so a mistake is reported once and not for
// each T.
template <typename To>
OPFORGE_INLINE To RefuseCast() {
  static_assert(sizeof(To) == 0,
                "Casting T to a number would lose its gradient. If that is meant, write value(x).");
  return {};
}

template <typename To>
OPFORGE_INLINE To RefuseLibraryCall() {
  static_assert(sizeof(To) == 0,
                "A function of <cmath> would lose the gradient of T. Use one of opforge/math.h, "
                "as in exp(x) with no std::, or pass value(x).");
  return {};
}

// The base of each T. `Self` has a member `primal`, a constructor from any constant, and these
// functions:
//
//   static Self Apply<Rule>(Self...)            The result of an operation of rules.h.
//   static Self Select(bool, Self, Self)        One of two, which takes nothing from the other.
template <typename Self>
struct Number {
#define OPFORGE_DEFINE_ASSIGNMENT(assignment, symbol)        \
  template <typename X>                                      \
  OPFORGE_INLINE Self& operator assignment(const X& other) { \
    Self& self = static_cast<Self&>(*this);                  \
    return self = self symbol other;                         \
  }
  OPFORGE_DEFINE_ASSIGNMENT(+=, +)
  OPFORGE_DEFINE_ASSIGNMENT(-=, -)
  OPFORGE_DEFINE_ASSIGNMENT(*=, *)
  OPFORGE_DEFINE_ASSIGNMENT(/=, /)
#undef OPFORGE_DEFINE_ASSIGNMENT

  template <typename To, IfConstant<To> = 0>
  OPFORGE_INLINE explicit operator To() const {
    return RefuseCast<To>();
  }

  // Each function of <cmath> has an overload for long double, and this conversion selects it, so
  // that the call gets a clear error. A conversion to any other number would make
  // `condition ? x : 0` ambiguous.
  template <typename To, std::enable_if_t<std::is_same_v<To, long double>, long> = 0>
  OPFORGE_INLINE operator To() const {
    return RefuseLibraryCall<To>();
  }
};

template <typename X>
inline constexpr bool kIsT = std::is_base_of_v<Number<X>, X>;

// Returns a T without its outermost level of derivatives. Returns a constant unchanged.
template <typename X>
OPFORGE_INLINE auto PrimalOf(const X& x) {
  if constexpr (kIsT<X>) {
    return x.primal;
  } else {
    return x;
  }
}

// Returns the float or double that a T stands for. No gradient flows through the result.
template <typename X, std::enable_if_t<kIsT<X> || kIsConstant<X>, int> = 0>
OPFORGE_INLINE auto value(const X& x) {
  if constexpr (kIsT<X>) {
    return value(x.primal);
  } else {
    return x;
  }
}

// The first of these types that is a T, or void if none is.
template <typename... X>
struct FindT {
  using Type = void;
};
template <typename First, typename... Rest>
struct FindT<First, Rest...> {
  using Type = std::conditional_t<kIsT<First>, First, typename FindT<Rest...>::Type>;
};
template <typename... X>
using TAmong = typename FindT<X...>::Type;

// A float or a double, with no derivative. An array of Real can be viewed as an array of Plain.
template <typename Real>
struct Plain : Number<Plain<Real>> {
  using Primal = Real;

  Plain() = default;
  template <typename X, IfConstant<X> = 0>
  OPFORGE_INLINE Plain(X constant) : primal(static_cast<Real>(constant)) {}

  template <typename Rule, typename... X>
  OPFORGE_INLINE static Plain Apply(const X&... x) {
    return Rule::Value(x.primal...);
  }
  OPFORGE_INLINE static Plain Select(bool condition, Plain a, Plain b) {
    return condition ? a.primal : b.primal;
  }

  Real primal = 0;
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_NUMBER_H_
