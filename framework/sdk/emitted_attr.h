// EmittedAttr: an attr that a gradient function or a kernel gives to another op.

#ifndef OPFORGE_SDK_EMITTED_ATTR_H_
#define OPFORGE_SDK_EMITTED_ATTR_H_

#include <string_view>
#include <type_traits>

#include "opforge/base/attr_reader.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// Borrows the name, and any value that it need not convert.
class EmittedAttr {
 public:
  template <typename T>
  EmittedAttr(std::string_view name, const T& value)
      : attr_{ToAbi(name), {AttrTypeOf<T>::kind, AttrTypeOf<T>::is_list, 1, nullptr}} {
    if constexpr (AttrTypeOf<T>::is_list) {
      using Element = typename T::value_type;
      static_assert(
          std::is_same_v<Element, int64_t> || std::is_same_v<Element, float> ||
              std::is_same_v<Element, double> || std::is_same_v<Element, DataType> ||
              std::is_base_of_v<TensorShape, Element>,
          "The elements of a list attr must be int64, float, double, DataType or shapes.");
      attr_.value.count = static_cast<int64_t>(value.size());
      attr_.value.values = value.data();
    } else if constexpr (AttrKindOf<T>() == OF_ATTR_INT) {
      own_.integer = static_cast<int64_t>(value);
    } else if constexpr (IsRealKind(AttrKindOf<T>())) {
      own_.real = {static_cast<double>(value), static_cast<float>(value)};
    } else if constexpr (AttrKindOf<T>() == OF_ATTR_STRING) {
      own_.text = ToAbi(value);
    } else {
      attr_.value.values = &value;
    }
  }

  // A host of level 1 has no double attrs, so it is given a double as a float.
  OF_Attr abi(const OF_Host& host) const {
    OF_Attr attr = attr_;
    if (attr.value.values != nullptr) return attr;
    if (attr.value.kind == OF_ATTR_DOUBLE && host.abi_level < 2) attr.value.kind = OF_ATTR_FLOAT;
    attr.value.values = &own_;
    if (attr.value.kind == OF_ATTR_FLOAT) attr.value.values = &own_.real.narrow;
    return attr;
  }

 private:
  struct Real {
    double wide;
    float narrow;
  };

  OF_Attr attr_;
  // Holds the value if it had to be converted for the ABI.
  union {
    int64_t integer;
    Real real;
    OF_String text;
  } own_ = {};
};

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_EMITTED_ATTR_H_
