// The kinds of attr, and the one test of whether two attr values are the same.
//
// Write `switch (ToAttrKind(number))` with no default, so that the compiler finds every switch that
// a new kind is missing from.

#ifndef OPFORGE_BASE_ATTR_KIND_H_
#define OPFORGE_BASE_ATTR_KIND_H_

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// The word that a spec uses for each kind, indexed by OF_AttrKind.
inline constexpr std::string_view kAttrKindNames[] = {
    "nothing", "int", "float", "bool", "string", "type", "shape", "tensor", "double"};

constexpr bool IsAttrKind(int32_t number) {
  return number > 0 && number < static_cast<int32_t>(std::size(kAttrKindNames));
}

// Converts a number to an attr kind, and throws if there is no such kind.
inline OF_AttrKind ToAttrKind(int32_t number) {
  if (!IsAttrKind(number)) Throw(Failure(OF_INVALID_ARGUMENT, "%d is not a kind of attr", number));
  return static_cast<OF_AttrKind>(number);
}

// Returns the kind as a spec spells it, as in "int" or "list(shape)".
inline std::string AttrKindName(int32_t kind, bool is_list) {
  const std::string_view name = kAttrKindNames[IsAttrKind(kind) ? kind : 0];
  return is_list ? StrCat("list(", name, ")") : std::string(name);
}

// Builds a byte string that is equal for two keys only if the same values were added to both.
// Floats are compared by their bits. Tensors must be in the ABI's form, and are compared by their
// elements.
class AttrKey {
 public:
  void AddNumber(int64_t number) { AddBytes(number); }

  void AddText(std::string_view text) {
    AddNumber(static_cast<int64_t>(text.size()));
    bytes_ += text;
  }

  void AddValue(const OF_AttrValue& value) {
    for (const int64_t number : {int64_t{value.kind}, int64_t{value.is_list != 0}, value.count})
      AddNumber(number);
    for (int64_t i = 0; i < value.count; ++i) AddElement(value, i);
  }

  void AddElement(const OF_AttrValue& value, int64_t i) {
    switch (ToAttrKind(value.kind)) {
      case OF_ATTR_INT:
        return AddBytes(static_cast<const int64_t*>(value.values)[i]);
      case OF_ATTR_FLOAT:
        return AddBytes(static_cast<const float*>(value.values)[i]);
      case OF_ATTR_DOUBLE:
        return AddBytes(static_cast<const double*>(value.values)[i]);
      case OF_ATTR_BOOL:
        return AddBytes(static_cast<const uint8_t*>(value.values)[i] != 0);
      case OF_ATTR_STRING:
        return AddText(View(static_cast<const OF_String*>(value.values)[i]));
      case OF_ATTR_TYPE:
        return AddBytes(static_cast<const int32_t*>(value.values)[i]);
      case OF_ATTR_SHAPE:
        return AddShape(static_cast<const OF_Shape*>(value.values)[i]);
      case OF_ATTR_TENSOR:
        return AddTensor(Tensor::FromAbi(static_cast<const OF_Tensor*>(value.values)[i]));
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <typename T>
  void AddBytes(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void AddShape(const OF_Shape& shape) {
    AddNumber(shape.rank);
    for (int64_t d = 0; d < shape.rank; ++d) AddNumber(OF_ShapeDims(&shape)[d]);
  }

  void AddTensor(const Tensor& tensor) {
    AddNumber(tensor.dtype());
    AddShape(tensor.abi().shape);
    if (!IsText(tensor.dtype())) return AddText(tensor.tensor_data());
    for (const OF_String text : AbiStrings(tensor)) AddText(View(text));
  }

  std::string bytes_;
};

inline bool SameAttr(const OF_AttrValue& a, const OF_AttrValue& b) {
  if (a.kind != b.kind || a.count != b.count) return false;
  AttrKey first, second;
  first.AddValue(a);
  second.AddValue(b);
  return first.bytes() == second.bytes();
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_ATTR_KIND_H_
