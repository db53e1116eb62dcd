// REGISTER_FUNCTION: makes an op's kernels and derivatives from one function template.
//
//   REGISTER_OP("RmsNorm").Attr("T: {bfloat16, float, double}").Attr("eps: double = 1e-6")
//       .Input("x: T[..., C]").Input("weight: T[C]").Output("y: T[..., C]");
//
//   template <class T>
//   void RmsNorm(In<T, 1> x, In<T, 1> weight, double eps, Out<T, 1> y) {
//     y = x * rsqrt(mean(x * x) + eps) * weight;
//   }
//   REGISTER_FUNCTION("RmsNorm", RmsNorm);
//
// The function sees one element of `...`. Its parameters are the inputs, the attrs that the inputs
// do not decide, and the outputs, each in the spec's order. It may be called on any thread, and
// again for each derivative, so it must have no side effects. docs/functions.md has the rest.

#ifndef OPFORGE_FUNCTION_H_
#define OPFORGE_FUNCTION_H_

#include "opforge/math.h"
#include "opforge/op.h"
#include "opforge/sdk/function/declaration.h"
#include "opforge/sdk/function/failure.h"
#include "opforge/sdk/function/operators.h"
#include "opforge/sdk/function/optional.h"
#include "opforge/sdk/function/reductions.h"
#include "opforge/sdk/function/view.h"

namespace opforge {

// value(x) is the float or double that a T stands for. No gradient flows through it.
using function_detail::value;

namespace math {

// The functions of opforge/math.h take T and whole views too.
using function_detail::abs, function_detail::cos, function_detail::dot, function_detail::erf,
    function_detail::exp, function_detail::expm1, function_detail::floor, function_detail::log,
    function_detail::log1p, function_detail::max, function_detail::mean, function_detail::min,
    function_detail::pow, function_detail::rsqrt, function_detail::sigmoid, function_detail::sin,
    function_detail::sqrt, function_detail::sum, function_detail::tanh, function_detail::where;

}  // namespace math
}  // namespace opforge

// Registers a function as an op's implementation. Takes the name of an op of this plugin, and a
// function template with one parameter, T. In a CUDA source the template must be marked
// OPFORGE_HOST_DEVICE, and then also gives GPU kernels.
#define REGISTER_FUNCTION(op, function) \
  OPFORGE_REGISTER_FUNCTION(op, function, OPFORGE_CONCAT(OpForgeFunction, __COUNTER__))

// A template cannot be passed as a value, so a generated class wraps it. The names in that class
// must not hide the author's function. The function is first instantiated for one T on its own, so
// that the compiler reports a mistake in it without a long chain of templates.
#define OPFORGE_REGISTER_FUNCTION(op, function, Class)                                        \
  namespace {                                                                                 \
  [[maybe_unused]] const auto OPFORGE_CONCAT(k, Class) =                                      \
      &function<::opforge::function_detail::Plain<float>>;                                    \
  struct Class {                                                                              \
    template <typename OpForgeT>                                                              \
    using OpForgePointer = decltype(&function<OpForgeT>);                                     \
    template <typename OpForgeT, typename... OpForgeArguments>                                \
    OPFORGE_INLINE static auto OpForgeCall(OpForgeArguments&&... opforge_arguments) {         \
      return (function<OpForgeT>)(opforge_arguments...);                                      \
    }                                                                                         \
    template <typename OpForgeT, typename... OpForgeArguments>                                \
    OPFORGE_FLATTEN static auto OpForgeCallInlined(OpForgeArguments&&... opforge_arguments) { \
      return (function<OpForgeT>)(opforge_arguments...);                                      \
    }                                                                                         \
  };                                                                                          \
  }                                                                                           \
  OPFORGE_AT_LOAD ::opforge::function_detail::DeclareFunction<Class>(                         \
      {op, #function, __FILE__, __LINE__})

#endif  // OPFORGE_FUNCTION_H_
