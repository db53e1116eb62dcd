// The parameters of an author's function: how they are described to the host, and how they are
// filled.
//
// A `Function` here is the class that REGISTER_FUNCTION writes. Its OpForgePointer<T> is the type
// of the function's address, and its OpForgeCall<T> and OpForgeCallInlined<T> call the function.

#ifndef OPFORGE_SDK_FUNCTION_SIGNATURE_H_
#define OPFORGE_SDK_FUNCTION_SIGNATURE_H_

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "opforge/base/data_type.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/function/inlining.h"
#include "opforge/sdk/function/optional.h"
#include "opforge/sdk/function/pack.h"
#include "opforge/sdk/function/view.h"

namespace opforge::function_detail {

// The element type, rank and flags of a parameter of the type X, without any reference or const.
template <typename X>
struct Form {
  static_assert(kIsT<X> || std::is_arithmetic_v<X> || std::is_same_v<X, std::string_view>,
                "A function takes T, T&, In<T, N>, Out<T, N>, the same with integers or bool, "
                "Optional of an input, and numbers or std::string_view for attrs. It returns T, "
                "an integer, a bool or nothing.");
  using Element = X;
  static constexpr int kRank = 0, kFlags = 0;
};
template <typename E, int kDimensions>
struct Form<In<E, kDimensions>> : Form<E> {
  static constexpr int kRank = kDimensions;
};
template <typename E, int kDimensions>
struct Form<Out<E, kDimensions>> : Form<E> {
  static constexpr int kRank = kDimensions, kFlags = OF_PARAMETER_OUTPUT;
};
template <typename X>
struct Form<Optional<X>> : Form<X> {
  using Given = X;
  static constexpr int kFlags = Form<X>::kFlags | OF_PARAMETER_OPTIONAL;
};

// The parameter at kIndex, of the type P. The value that a function returns counts as a last
// parameter.
template <size_t kPlace, typename P, bool kIsReturned = false>
struct Parameter {
  using Type = std::remove_cv_t<std::remove_reference_t<P>>;
  using Element = typename Form<Type>::Element;

  static constexpr size_t kIndex = kPlace;
  static constexpr int kRank = Form<Type>::kRank;
  static constexpr bool kIsOptional = (Form<Type>::kFlags & OF_PARAMETER_OPTIONAL) != 0;
  static constexpr bool kIsOutput = kIsReturned || (kRank == 0 && std::is_same_v<P, Type&>) ||
                                    (Form<Type>::kFlags & OF_PARAMETER_OUTPUT) != 0;

  static constexpr OF_FunctionParameter Describe() {
    constexpr bool kIsText = std::is_same_v<Element, std::string_view>;
    return {kIsText ? DT_STRING : detail::BuiltInType<Element>(), kRank,
            kIsOutput * OF_PARAMETER_OUTPUT | kIsOptional * OF_PARAMETER_OPTIONAL |
                kIsReturned * OF_PARAMETER_RETURNED};
  }
};

// Returns the argument for a parameter that is not an output. `Access` provides Load<P, X>(), where
// X is the parameter's type without Optional, and Has<P>(), which says whether an optional input is
// given.
template <typename P, typename Access>
OPFORGE_INLINE typename P::Type ArgumentFor(Access& access) {
  if constexpr (P::kIsOptional) {
    using Given = typename Form<typename P::Type>::Given;
    return {access.template Has<P>(), access.template Load<P, Given>()};
  } else if constexpr (P::kIsOutput && P::kRank == 0) {
    return 0;
  } else {
    return access.template Load<P, typename P::Type>();
  }
}

// Hands an output with no dimensions to Access::Store<P>(result).
template <typename P, typename Access>
OPFORGE_INLINE void StoreResult([[maybe_unused]] Access& access,
                                [[maybe_unused]] const typename P::Type& result) {
  if constexpr (P::kIsOutput && P::kRank == 0) access.template Store<P>(result);
}

template <typename... P>
struct ParameterList {
  static constexpr size_t kCount = sizeof...(P);
  static constexpr OF_FunctionParameter kParameters[] = {P::Describe()...};
  static constexpr bool kIsElementwise = ((P::kRank == 0) && ...);
  static constexpr int kHighestRank = [] {
    int highest = 1;
    ((highest = P::kRank > highest ? P::kRank : highest), ...);
    return highest;
  }();

  // The number of inputs of the type T among the first kEnd parameters.
  template <size_t kEnd>
  static constexpr int kVariablesBefore =
      (0 + ... + (P::kIndex < kEnd && kIsT<typename P::Element> && !P::kIsOutput));
  static constexpr int kNumVariables = kVariablesBefore<kCount>;
};

// Calls the function. For the higher derivatives of a function over views the call is not inlined,
// because inlining would cost too much compile time.
template <typename Function, typename T, bool kIsElementwise, typename... Arguments>
OPFORGE_INLINE auto Invoke(Arguments&&... arguments) {
  if constexpr (kIsElementwise || !kIsT<typename T::Primal>) {
    return Function::template OpForgeCallInlined<T>(arguments...);
  } else {
    return Function::template OpForgeCall<T>(arguments...);
  }
}

template <typename Function, typename T, typename Pointer, typename Indices>
struct IndexedSignature;

template <typename Function, typename T, typename... P, size_t... k>
struct IndexedSignature<Function, T, void (*)(P...), std::index_sequence<k...>>
    : ParameterList<Parameter<k, P>...> {
  // Calls the function once. `access` supplies the arguments and receives the results.
  template <typename Access>
  OPFORGE_INLINE static void Call(Access& access) {
    Pack<typename Parameter<k, P>::Type...> arguments = {{ArgumentFor<Parameter<k, P>>(access)}...};
    Invoke<Function, T, IndexedSignature::kIsElementwise>(Get<k>(arguments)...);
    (StoreResult<Parameter<k, P>>(access, Get<k>(arguments)), ...);
  }
};

template <typename Function, typename T, typename Result, typename... P, size_t... k>
struct IndexedSignature<Function, T, Result (*)(P...), std::index_sequence<k...>>
    : ParameterList<Parameter<k, P>..., Parameter<sizeof...(P), Result, true>> {
  static_assert(!(Parameter<k, P>::kIsOutput || ...) && Form<std::decay_t<Result>>::kRank == 0,
                "A function may return its output only if that is its one output, and has no "
                "dimensions. Make it void, and give it a T& or an Out<T, N> for each output.");

  template <typename Access>
  OPFORGE_INLINE static void Call(Access& access) {
    StoreResult<Parameter<sizeof...(P), Result, true>>(
        access, Invoke<Function, T, IndexedSignature::kIsElementwise>(
                    ArgumentFor<Parameter<k, P>>(access)...));
  }
};

// SignatureFrom is only used in decltype. It also removes noexcept from the pointer's type.
template <typename Function, typename T, typename Result, typename... P>
IndexedSignature<Function, T, Result (*)(P...), std::index_sequence_for<P...>> SignatureFrom(
    Result (*)(P...));

template <typename Function, typename T = Plain<float>>
using Signature = decltype(SignatureFrom<Function, T>(
    std::declval<typename Function::template OpForgePointer<T>>()));

// Returns element i of an argument that is not a T.
template <typename X>
OPFORGE_INLINE X ReadConstant(const void* values, int64_t i) {
  if constexpr (std::is_same_v<X, std::string_view>) {
    return detail::View(static_cast<const OF_String*>(values)[i]);
  } else if constexpr (std::is_same_v<X, bool>) {
    return static_cast<const uint8_t*>(values)[i] != 0;  // g++ does not vectorise loads of bool.
  } else {
    return static_cast<const X*>(values)[i];
  }
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_SIGNATURE_H_
