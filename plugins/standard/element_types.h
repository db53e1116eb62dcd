// The sets of element types that the standard ops take, and the types that they compute in.

#ifndef OPFORGE_PLUGINS_STANDARD_ELEMENT_TYPES_H_
#define OPFORGE_PLUGINS_STANDARD_ELEMENT_TYPES_H_

#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/op.h"

namespace opforge::standard {

// As in "T: {float, double}".
inline std::string TypeAttrSpec(std::string_view name, Span<DataType> types) {
  return StrCat(name, ": {", StrJoin(types, ", "), "}");
}

// One set gives both an op's attr and its kernel's instantiations, so the two cannot disagree.
template <typename... Ts>
struct TypeSet {
  template <typename... More>
  using With = TypeSet<Ts..., More...>;

  static std::string Attr(std::string_view name) {
    return TypeAttrSpec(name, {DataTypeToEnum<Ts>::value...});
  }

  // Calls `visitor(T())` for the T that `dtype` stands for.
  template <typename Visitor>
  static void Visit(DataType dtype, Visitor visitor) {
    if (!((dtype == DataTypeToEnum<Ts>::value && (visitor(Ts()), true)) || ...)) {
      throw Error(errors::Unimplemented("the kernel does not handle the type ", dtype));
    }
  }
};

using WideFloats = TypeSet<float, double>;
using Floats = WideFloats::With<half, bfloat16>;
using SignedReals = Floats::With<int8, int16, int32, int64>;
using Reals = SignedReals::With<uint8, uint16, uint32, uint64>;

template <typename T>
inline constexpr bool kIsNarrowFloat = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

// The type in which arithmetic on a T is done.
template <typename T>
using Computed = std::conditional_t<kIsNarrowFloat<T>, float, T>;

// The value in a type whose sums and products wrap round, where a signed integer's may not
// overflow.
template <typename T>
auto Wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(value + 0)>>(value);
  } else {
    return value;
  }
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_ELEMENT_TYPES_H_
