// Boxed: a C++ function behind one signature, so that the rest of the code needs no templates.

#ifndef OPFORGE_COMPAT_TORCH_BOXING_H_
#define OPFORGE_COMPAT_TORCH_BOXING_H_

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/compat/torch/value.h"

namespace opforge::aten {

struct Boxed {
  // Each function returns the type of one parameter, as a schema spells it. "Tensor!" stands for a
  // non-const reference to a Tensor.
  std::vector<std::string (*)()> parameters;
  std::string (*result)() = nullptr;  // Null if the C++ signature does not show the types.
  const void* function = nullptr;
  // Null if the function takes or returns a class that the extension defines.
  IValue (*call)(const void* function, const std::vector<IValue>& arguments,
                 size_t num_results) = nullptr;
};

template <>
struct Caster<void> {
  static std::string Type() { return "()"; }
};

template <typename T>
std::string ParameterType() {
  return std::is_same_v<T, at::Tensor&> ? "Tensor!" : Caster<std::decay_t<T>>::Type();
}

// Lets a parameter that is a reference bind to a temporary.
template <typename Parameter, typename T>
std::conditional_t<std::is_lvalue_reference_v<Parameter>, T&, T&&> Pass(T&& value) {
  return static_cast<std::conditional_t<std::is_lvalue_reference_v<Parameter>, T&, T&&>>(value);
}

template <typename Function, typename Result, typename... Parameters, size_t... kIndex>
Boxed Box(Function function, std::index_sequence<kIndex...>) {
  Boxed boxed = {{&ParameterType<Parameters>...}, &Caster<std::decay_t<Result>>::Type};
  if constexpr ((kHasCaster<std::decay_t<Result>> && ... && kHasCaster<std::decay_t<Parameters>>)) {
    // Never freed: it lives as long as the plugin.
    boxed.function = new Function(std::move(function));
    boxed.call = [](const void* kept, [[maybe_unused]] const std::vector<IValue>& arguments,
                    size_t) {
      Function& callee = *static_cast<Function*>(const_cast<void*>(kept));
      if constexpr (std::is_void_v<Result>) {
        callee(Pass<Parameters>(Caster<std::decay_t<Parameters>>::From(arguments[kIndex]))...);
        return IValue();
      } else {
        return IValue(
            callee(Pass<Parameters>(Caster<std::decay_t<Parameters>>::From(arguments[kIndex]))...));
      }
    };
  }
  return boxed;
}

template <typename Result, typename... Parameters>
Boxed Box(Result (*function)(Parameters...)) {
  return Box<decltype(function), Result, Parameters...>(function,
                                                        std::index_sequence_for<Parameters...>());
}

template <typename Lambda, typename Result, typename... Parameters>
Boxed BoxLambda(Lambda lambda, Result (Lambda::*)(Parameters...) const) {
  return Box<Lambda, Result, Parameters...>(std::move(lambda),
                                            std::index_sequence_for<Parameters...>());
}

template <typename Lambda, typename = decltype(&Lambda::operator())>
Boxed Box(Lambda lambda) {
  return BoxLambda(std::move(lambda), &Lambda::operator());
}

// Boxes a kernel of the stable ABI, which takes its arguments from a stack and leaves its results
// there.
Boxed Box(void (*function)(uint64_t* stack, uint64_t num_arguments, uint64_t num_results));

}  // namespace opforge::aten

#endif  // OPFORGE_COMPAT_TORCH_BOXING_H_
