// AttrValue: the value of an attr, as programs and the host set it.

#ifndef OPFORGE_BASE_ATTR_VALUE_H_
#define OPFORGE_BASE_ATTR_VALUE_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/base/attr_reader.h"
#include "opforge/base/span.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge {

// An AttrValue is immutable, and cheap to copy. Make it from an integer, a float, a bool, text, a
// DataType, a shape or a Tensor, or from a vector, Span or braced list of any such type.
class AttrValue {
 public:
  // Holds nothing: its kind() is 0.
  AttrValue() = default;

  // Holds one value, or a list of values. The C++ type decides the attr's kind.
  template <typename T, std::enable_if_t<detail::AttrKindOf<T>() != 0, int> = 0>
  AttrValue(const T& value) : AttrValue(Span<T>(&value, 1), false) {}
  AttrValue(const char* text) : AttrValue(std::string_view(text)) {}
  template <typename T>
  AttrValue(const std::vector<T>& list) : AttrValue(list, true) {}
  template <typename T>
  AttrValue(Span<T> list) : AttrValue(list, true) {}
  template <typename T, std::enable_if_t<detail::AttrKindOf<T>() != 0, int> = 0>
  AttrValue(std::initializer_list<T> list) : AttrValue(list, true) {}

  int32_t kind() const { return abi_.kind; }  // Returns an OF_ATTR_* value.
  // Returns whether the value is a list, which may have any number of elements.
  bool is_list() const { return abi_.is_list != 0; }
  // Returns the number of elements, which is 1 for a value that is not a list.
  int64_t size() const { return abi_.count; }
  // Returns the value in its C form, which borrows from this object.
  const OF_AttrValue& abi() const { return abi_; }

  // ints(), floats(), doubles(), bools(), strings(), types() and shapes() return the elements. A
  // value that is not a list has one element. The result is empty if the value is of another kind.
  Span<int64_t> ints() const { return Elements<int64_t>(OF_ATTR_INT); }
  Span<float> floats() const { return Elements<float>(OF_ATTR_FLOAT); }
  Span<double> doubles() const { return Elements<double>(OF_ATTR_DOUBLE); }
  Span<uint8_t> bools() const { return Elements<uint8_t>(OF_ATTR_BOOL); }
  Span<OF_String> strings() const { return Elements<OF_String>(OF_ATTR_STRING); }
  Span<DataType> types() const { return Elements<DataType>(OF_ATTR_TYPE); }
  Span<PartialTensorShape> shapes() const { return Elements<PartialTensorShape>(OF_ATTR_SHAPE); }
  // Returns the elements of a tensor attr, which hold any strings as OF_String.
  Span<Tensor> tensors() const { return Elements<Tensor>(OF_ATTR_TENSOR); }

 private:
  template <typename Range>
  AttrValue(const Range& values, bool is_list) {
    constexpr int32_t kKind = detail::AttrKindOf<typename Range::value_type>();
    static_assert(kKind != 0, "An attr cannot have this C++ type.");
    abi_ = {kKind, is_list, static_cast<int64_t>(values.size()), nullptr};
    if constexpr (kKind == OF_ATTR_INT) Store(Convert<int64_t>(values));
    if constexpr (kKind == OF_ATTR_FLOAT) Store(Convert<float>(values));
    if constexpr (kKind == OF_ATTR_DOUBLE) Store(Convert<double>(values));
    if constexpr (kKind == OF_ATTR_BOOL) Store(Convert<uint8_t>(values));
    if constexpr (kKind == OF_ATTR_TYPE) Store(Convert<DataType>(values));
    if constexpr (kKind == OF_ATTR_SHAPE) Store(Convert<PartialTensorShape>(values));
    if constexpr (kKind == OF_ATTR_TENSOR) {
      std::vector<Tensor> tensors;
      for (const Tensor& tensor : values) tensors.push_back(detail::ToAbiForm(tensor));
      Store(std::move(tensors));
    }
    if constexpr (kKind == OF_ATTR_STRING) {
      Tensor strings(DT_STRING, {values.size()});
      std::string* out = strings.flat<std::string>().data();
      for (std::string_view text : values) *out++ = text;
      auto packed = std::make_shared<const Tensor>(detail::PackStrings(strings));
      abi_.values = packed->data();
      storage_ = std::move(packed);
    }
  }

  template <typename To, typename Range>
  static std::vector<To> Convert(const Range& values) {
    std::vector<To> converted;
    converted.reserve(values.size());
    for (const auto& value : values) converted.push_back(static_cast<To>(value));
    return converted;
  }

  template <typename T>
  void Store(std::vector<T> elements) {
    auto stored = std::make_shared<const std::vector<T>>(std::move(elements));
    abi_.values = stored->data();
    storage_ = std::move(stored);
  }

  template <typename T>
  Span<T> Elements(int32_t kind) const {
    if (abi_.kind != kind) return {};
    return {static_cast<const T*>(abi_.values), static_cast<size_t>(abi_.count)};
  }

  OF_AttrValue abi_ = {};
  std::shared_ptr<const void> storage_;
};

// Attrs by name, in any order.
using AttrList = std::vector<std::pair<std::string, AttrValue>>;

}  // namespace opforge

#endif  // OPFORGE_BASE_ATTR_VALUE_H_
