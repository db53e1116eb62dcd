// The operators, and the functions of opforge/math.h, for T and for whole views. Operands may be
// constants, as long as one of them is not. A constant takes the precision of the other operands.

#ifndef OPFORGE_SDK_FUNCTION_OPERATORS_H_
#define OPFORGE_SDK_FUNCTION_OPERATORS_H_

#include <type_traits>

#include "opforge/sdk/function/expression.h"
#include "opforge/sdk/function/number.h"
#include "opforge/sdk/function/rules.h"

namespace opforge::function_detail {

template <typename X>
inline constexpr bool kIsOperand = kIsConstant<X> || kIsT<X> || kIsExpression<X>;

template <typename... X>
using IfOperands = std::enable_if_t<(kIsOperand<X> && ...) && !(kIsConstant<X> && ...), int>;

template <typename Rule, typename... X>
OPFORGE_INLINE auto Operate(const X&... x) {
  using T = TAmong<X...>;
  if constexpr ((kIsExpression<X> || ...)) {
    return Combine<Rule>(x...);
  } else if constexpr (std::is_base_of_v<rules::Test, Rule>) {
    return Rule::Value(static_cast<decltype(value(T()))>(value(x))...);
  } else {
    return T::template Apply<Rule>(T(x)...);
  }
}

#define OPFORGE_DEFINE_UNARY(name, Rule)   \
  template <typename X, IfOperands<X> = 0> \
  OPFORGE_INLINE auto name(const X& x) {   \
    return Operate<rules::Rule>(x);        \
  }

OPFORGE_DEFINE_UNARY(operator-, Negate)
OPFORGE_DEFINE_UNARY(exp, Exp)
OPFORGE_DEFINE_UNARY(expm1, Expm1)
OPFORGE_DEFINE_UNARY(log, Log)
OPFORGE_DEFINE_UNARY(log1p, Log1p)
OPFORGE_DEFINE_UNARY(tanh, Tanh)
OPFORGE_DEFINE_UNARY(erf, Erf)
OPFORGE_DEFINE_UNARY(sigmoid, Sigmoid)
OPFORGE_DEFINE_UNARY(sqrt, Sqrt)
OPFORGE_DEFINE_UNARY(rsqrt, Rsqrt)
OPFORGE_DEFINE_UNARY(sin, Sin)
OPFORGE_DEFINE_UNARY(cos, Cos)
OPFORGE_DEFINE_UNARY(abs, Abs)
OPFORGE_DEFINE_UNARY(floor, Floor)

#undef OPFORGE_DEFINE_UNARY

#define OPFORGE_DEFINE_BINARY(name, Rule)                 \
  template <typename A, typename B, IfOperands<A, B> = 0> \
  OPFORGE_INLINE auto name(const A& a, const B& b) {      \
    return Operate<rules::Rule>(a, b);                    \
  }

OPFORGE_DEFINE_BINARY(operator+, Add)
OPFORGE_DEFINE_BINARY(operator-, Subtract)
OPFORGE_DEFINE_BINARY(operator*, Multiply)
OPFORGE_DEFINE_BINARY(operator/, Divide)
OPFORGE_DEFINE_BINARY(pow, Pow)
OPFORGE_DEFINE_BINARY(min, Min)
OPFORGE_DEFINE_BINARY(max, Max)
// A comparison gives a bool, or for views an expression of bools.
OPFORGE_DEFINE_BINARY(operator==, Equal)
OPFORGE_DEFINE_BINARY(operator!=, NotEqual)
OPFORGE_DEFINE_BINARY(operator<, Less)
OPFORGE_DEFINE_BINARY(operator<=, LessEqual)
OPFORGE_DEFINE_BINARY(operator>, Greater)
OPFORGE_DEFINE_BINARY(operator>=, GreaterEqual)
OPFORGE_DEFINE_BINARY(operator&&, And)
OPFORGE_DEFINE_BINARY(operator||, Or)

#undef OPFORGE_DEFINE_BINARY

template <typename X, IfOperands<X> = 0>
OPFORGE_INLINE auto operator!(const X& x) {
  return x == 0;
}

template <typename X, IfOperands<X> = 0>
OPFORGE_INLINE X operator+(const X& x) {
  return x;
}

// The C library's other functions get the same short message as std::exp does.
#define OPFORGE_DEFINE_REFUSAL(name)                                                \
  template <typename... X, IfOperands<X...> = 0>                                    \
  OPFORGE_INLINE float name(const X&...) {                                          \
    return RefuseLibraryCall<std::conditional_t<sizeof...(X) != 0, float, void>>(); \
  }
#define OPFORGE_DEFINE_REFUSALS(a, b, c, d) \
  OPFORGE_DEFINE_REFUSAL(a)                 \
  OPFORGE_DEFINE_REFUSAL(b) OPFORGE_DEFINE_REFUSAL(c) OPFORGE_DEFINE_REFUSAL(d)

OPFORGE_DEFINE_REFUSALS(tan, asin, acos, atan)
OPFORGE_DEFINE_REFUSALS(atan2, sinh, cosh, erfc)
OPFORGE_DEFINE_REFUSALS(exp2, log2, log10, hypot)
OPFORGE_DEFINE_REFUSALS(fabs, fmin, fmax, ceil)
OPFORGE_DEFINE_REFUSALS(expf, logf, sqrtf, tanhf)

#undef OPFORGE_DEFINE_REFUSALS
#undef OPFORGE_DEFINE_REFUSAL

// Chooses between two values that are both computed. The value that is not chosen adds nothing to
// any derivative, even if it is NaN.
template <typename Condition, typename A, typename B, IfOperands<Condition, A, B> = 0>
OPFORGE_INLINE auto where(const Condition& condition, const A& if_true, const B& if_false) {
  if constexpr (kIsExpression<Condition> || kIsExpression<A> || kIsExpression<B>) {
    return Combine<rules::Where>(condition, if_true, if_false);
  } else {
    using T = TAmong<A, B, Condition>;
    return T::Select(condition != 0, T(if_true), T(if_false));
  }
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_OPERATORS_H_
