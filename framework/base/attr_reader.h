// Reading an attr's value into the C++ type that its user asks for.

#ifndef OPFORGE_BASE_ATTR_READER_H_
#define OPFORGE_BASE_ATTR_READER_H_

#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/base/errors.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// The kind of attr that holds a T, or 0 if none does.
template <typename T>
constexpr int32_t AttrKindOf() {
  if (std::is_same_v<T, bool>) return OF_ATTR_BOOL;
  if (std::is_same_v<T, DataType>) return OF_ATTR_TYPE;
  if (std::is_integral_v<T>) return OF_ATTR_INT;
  if (std::is_floating_point_v<T>) return std::is_same_v<T, float> ? OF_ATTR_FLOAT : OF_ATTR_DOUBLE;
  if (std::is_convertible_v<const T&, std::string_view>) return OF_ATTR_STRING;
  if (std::is_base_of_v<TensorShape, T>) return OF_ATTR_SHAPE;
  if (std::is_base_of_v<Tensor, T>) return OF_ATTR_TENSOR;
  return 0;
}

// A float or a double can be read from an attr of either of these kinds.
constexpr bool IsRealKind(int32_t kind) { return kind == OF_ATTR_FLOAT || kind == OF_ATTR_DOUBLE; }

// Gives the attr kind of a C++ type. A type with no kind is taken for a container, and so a list.
template <typename T, bool kIsList = AttrKindOf<T>() == 0>
struct AttrTypeOf {
  static constexpr int32_t kind = AttrKindOf<T>();
  static constexpr bool is_list = false;
};
template <typename T>
struct AttrTypeOf<T, true> {
  static constexpr int32_t kind = AttrKindOf<typename T::value_type>();
  static constexpr bool is_list = true;
  static_assert(kind != 0, "An attr cannot have this C++ type.");
};

template <typename T>
Status ReadAttrElement(std::string_view name, const OF_AttrValue& attr, int64_t i, T* out) {
  const void* const values = attr.values;
  constexpr int32_t kKind = AttrKindOf<T>();
  if constexpr (kKind == OF_ATTR_INT) {
    const int64_t value = static_cast<const int64_t*>(values)[i];
    if (__builtin_add_overflow(value, 0, out)) {
      return errors::InvalidArgument("attr '", name, "' is ", value, ", which does not fit in ",
                                     DataTypeToEnum<T>::value);
    }
  } else if constexpr (IsRealKind(kKind)) {
    *out = static_cast<T>(attr.kind == OF_ATTR_FLOAT ? static_cast<const float*>(values)[i]
                                                     : static_cast<const double*>(values)[i]);
  } else if constexpr (kKind == OF_ATTR_BOOL) {
    *out = static_cast<const uint8_t*>(values)[i] != 0;
  } else if constexpr (kKind == OF_ATTR_TYPE) {
    *out = static_cast<DataType>(static_cast<const int32_t*>(values)[i]);
  } else if constexpr (kKind == OF_ATTR_STRING) {
    *out = T(View(static_cast<const OF_String*>(values)[i]));
  } else if constexpr (kKind == OF_ATTR_SHAPE) {
    const auto& shape = PartialTensorShape::FromAbi(static_cast<const OF_Shape*>(values)[i]);
    if (!std::is_base_of_v<PartialTensorShape, T> && !shape.IsFullyDefined()) {
      return errors::InvalidArgument("attr '", name, "' must be a whole shape, but is ", shape);
    }
    static_cast<TensorShape&>(*out) = shape;
  } else {
    static_cast<Tensor&>(*out) =
        ToCppForm(Tensor::FromAbi(static_cast<const OF_Tensor*>(values)[i]));
  }
  return OkStatus();
}

// Reads `value`, which must have the kind that AttrTypeOf<T> gives, into `out`.
template <typename T>
Status ReadAttr(std::string_view name, const OF_AttrValue& value, T* out) {
  if constexpr (AttrTypeOf<T>::is_list) {
    out->clear();
    for (int64_t i = 0; i < value.count; ++i) {
      typename T::value_type element{};
      OPFORGE_RETURN_IF_ERROR(ReadAttrElement(name, value, i, &element));
      out->push_back(std::move(element));
    }
    return OkStatus();
  } else {
    return ReadAttrElement(name, value, 0, out);
  }
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_ATTR_READER_H_
