// The type in which opforge::math computes with a given argument.

#ifndef OPFORGE_SDK_MATH_NUMBER_H_
#define OPFORGE_SDK_MATH_NUMBER_H_

#include <type_traits>

#include "opforge/base/half.h"

namespace opforge::math_detail {

template <typename T>
inline constexpr bool kIsNumber = (std::is_arithmetic_v<T> && !std::is_same_v<T, long double>) ||
                                  std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

// The type of the sum of such numbers in C++, which is float for half and bfloat16.
template <typename... T>
using Computed = std::enable_if_t<(kIsNumber<T> && ...), decltype((0 + ... + T()))>;

// Computed<T...>, but with double in place of an integer type.
template <typename... T>
using Floating = std::conditional_t<std::is_integral_v<Computed<T...>>, double, Computed<T...>>;

}  // namespace opforge::math_detail

#endif  // OPFORGE_SDK_MATH_NUMBER_H_
