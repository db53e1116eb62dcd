// The operations on T, each with its derivative. Forward and reverse mode both use these rules.
//
// A rule has two functions, which take floats, doubles or dual numbers:
//
//   Value(x...)           The result, y.
//   Chain<k>(d, y, x...)  The product of d and the derivative of y by operand k. In forward mode d
//                         is that operand's tangent, and in reverse mode it is y's adjoint.

#ifndef OPFORGE_SDK_FUNCTION_RULES_H_
#define OPFORGE_SDK_FUNCTION_RULES_H_

#include "opforge/base/macros.h"
#include "opforge/sdk/math/functions.h"

namespace opforge::function_detail {

using math::abs, math::cos, math::erf, math::exp, math::expm1, math::floor, math::log, math::log1p,
    math::max, math::min, math::pow, math::rsqrt, math::sigmoid, math::sin, math::sqrt, math::tanh,
    math::where;

// Returns d * factor, or zero if d is zero, whatever the factor is. This is what keeps the NaN of a
// branch that is not taken, or of an input that is held fixed, out of a derivative.
template <typename Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
OPFORGE_INLINE Real Scale(Real d, Real factor) {
#ifndef __CUDACC__
  if (__builtin_constant_p(d)) return d == 0 ? d : d * factor;
#endif
  // g++ would turn a conditional operator into branches, which vectorise into slow code.
  using Bits = math_detail::Bits<Real>;
  return detail::BitCast<Real>(detail::BitCast<Bits>(d * factor) & (Bits{0} - (d != 0)));
}

// A derivative of zero. The compiler can drop an addition of -0.0, but not one of +0.0.
inline constexpr float kNoChange = -0.0f;

namespace rules {

// Returns the part of d that one operand of min or max gets. In a tie each gets half, which is the
// mean of the slopes on the two sides, as abs has at 0. Kinks that cancel in a formula then cancel
// in its derivative too.
template <typename V>
OPFORGE_INLINE V ShareOf(V d, bool is_chosen, bool is_tie) {
  return where(is_tie, 0.5f * d, where(is_chosen, d, kNoChange));
}

struct Add {
  template <typename V>
  OPFORGE_INLINE static V Value(V a, V b) {
    return a + b;
  }
  template <int kOperand, typename V>
  OPFORGE_INLINE static V Chain(V d, V /*y*/, V /*a*/, V /*b*/) {
    return d;
  }
};

struct Negate {
  template <typename V>
  OPFORGE_INLINE static V Value(V x) {
    return -x;
  }
  template <int kOperand, typename V>
  OPFORGE_INLINE static V Chain(V d, V /*y*/, V /*x*/) {
    return -d;
  }
};

// `left` and `right` are the results of Chain for the first and the second operand.
#define OPFORGE_DEFINE_RULE(Name, result, left, right)                             \
  struct Name {                                                                    \
    template <typename V>                                                          \
    OPFORGE_INLINE static V Value(V a, V b) {                                      \
      return result;                                                               \
    }                                                                              \
    template <int kOperand, typename V>                                            \
    OPFORGE_INLINE static V Chain(V d, [[maybe_unused]] V y, [[maybe_unused]] V a, \
                                  [[maybe_unused]] V b) {                          \
      if constexpr (kOperand == 0) {                                               \
        return left;                                                               \
      } else {                                                                     \
        return right;                                                              \
      }                                                                            \
    }                                                                              \
  }

OPFORGE_DEFINE_RULE(Subtract, a - b, d, -d);
OPFORGE_DEFINE_RULE(Multiply, a* b, Scale(d, b), Scale(d, a));
OPFORGE_DEFINE_RULE(Divide, a / b, Scale(d, 1 / b), Scale(d, -y*(1 / b)));
// The inner Scale gives the limits where a is 0: x^0 and 0^y are both flat.
OPFORGE_DEFINE_RULE(Pow, pow(a, b), Scale(d, Scale(b, pow(a, b - 1))), Scale(d, Scale(y, log(a))));
OPFORGE_DEFINE_RULE(Min, min(a, b), ShareOf(d, !(b < a), a == b), ShareOf(d, b < a, a == b));
OPFORGE_DEFINE_RULE(Max, max(a, b), ShareOf(d, !(b > a), a == b), ShareOf(d, b > a, a == b));

#undef OPFORGE_DEFINE_RULE

// The base of the functions of one operand, which have Slope(y, x) too.
struct Function {};

#define OPFORGE_DEFINE_RULE(Name, function, slope)                              \
  struct Name : Function {                                                      \
    template <typename V>                                                       \
    OPFORGE_INLINE static V Value(V x) {                                        \
      return function(x);                                                       \
    }                                                                           \
    template <typename V>                                                       \
    OPFORGE_INLINE static V Slope([[maybe_unused]] V y, [[maybe_unused]] V x) { \
      return slope;                                                             \
    }                                                                           \
    template <int kOperand, typename V>                                         \
    OPFORGE_INLINE static V Chain(V d, V y, V x) {                              \
      return Scale(d, Slope(y, x));                                             \
    }                                                                           \
  }

OPFORGE_DEFINE_RULE(Exp, exp, y);
OPFORGE_DEFINE_RULE(Expm1, expm1, y + 1);
OPFORGE_DEFINE_RULE(Log, log, 1 / x);
OPFORGE_DEFINE_RULE(Log1p, log1p, 1 / (1 + x));
OPFORGE_DEFINE_RULE(Tanh, tanh, 1 - y * y);
OPFORGE_DEFINE_RULE(Erf, erf, V(1.1283791670955126) * exp(-x * x));  // 2 / sqrt(pi)
OPFORGE_DEFINE_RULE(Sigmoid, sigmoid, y*(1 - y));
OPFORGE_DEFINE_RULE(Sqrt, sqrt, 0.5f / y);
OPFORGE_DEFINE_RULE(Rsqrt, rsqrt, -0.5f * y * y * y);
OPFORGE_DEFINE_RULE(Sin, sin, cos(x));
OPFORGE_DEFINE_RULE(Cos, cos, -sin(x));
OPFORGE_DEFINE_RULE(Abs, abs, where(x > 0, 1.f, where(x < 0, -1.f, 0.f)));
OPFORGE_DEFINE_RULE(Floor, floor, 0);

#undef OPFORGE_DEFINE_RULE

// The remaining rules are for whole views, where a condition arrives as 0 or 1.

struct Where {
  template <typename V>
  OPFORGE_INLINE static V Value(V condition, V a, V b) {
    return where(condition != 0, a, b);
  }
  template <int kOperand, typename V>
  OPFORGE_INLINE static V Chain(V d, V /*y*/, V condition, V /*a*/, V /*b*/) {
    return where(kOperand == (condition != 0 ? 1 : 2), d, kNoChange);
  }
};

// The base of the rules that give a bool, and so have no Chain.
struct Test {};

#define OPFORGE_DEFINE_RULE(Name, result)        \
  struct Name : Test {                           \
    template <typename V>                        \
    OPFORGE_INLINE static bool Value(V a, V b) { \
      return result;                             \
    }                                            \
  }

OPFORGE_DEFINE_RULE(Equal, a == b);
OPFORGE_DEFINE_RULE(NotEqual, a != b);
OPFORGE_DEFINE_RULE(Less, a < b);
OPFORGE_DEFINE_RULE(LessEqual, a <= b);
OPFORGE_DEFINE_RULE(Greater, a > b);
OPFORGE_DEFINE_RULE(GreaterEqual, a >= b);
OPFORGE_DEFINE_RULE(And, a != 0 && b != 0);
OPFORGE_DEFINE_RULE(Or, a != 0 || b != 0);

#undef OPFORGE_DEFINE_RULE

}  // namespace rules
}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_RULES_H_
