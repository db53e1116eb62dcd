#include "framework/host/spec/attrs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "framework/host/spec/suggest.h"

namespace opforge::host {
namespace {

std::string Quote(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(c) < ' ' || c == 0x7f) {
      detail::AppendNumber(&quoted, "\\%03o", c);
    } else {
      StrAppend(&quoted, c == '\'' || c == '\\' ? "\\" : "", c);
    }
  }
  return quoted + "'";
}

// The shortest text that reads back as `value`, in any locale.
template <typename Real>
std::string FloatToString(Real value) {
  char text[32];
  return std::string(text, std::to_chars(text, text + sizeof(text), value).ptr);
}

std::string ElementToString(const AttrValue& value, int64_t i) {
  switch (detail::ToAttrKind(value.kind())) {
    case OF_ATTR_INT:
      return StrCat(value.ints()[i]);
    case OF_ATTR_FLOAT:
      return FloatToString(value.floats()[i]);
    case OF_ATTR_DOUBLE:
      return FloatToString(value.doubles()[i]);
    case OF_ATTR_BOOL:
      return value.bools()[i] != 0 ? "true" : "false";
    case OF_ATTR_STRING:
      return Quote(detail::View(value.strings()[i]));
    case OF_ATTR_TYPE:
      return DataTypeString(value.types()[i]);
    case OF_ATTR_SHAPE:
      return value.shapes()[i].DebugString();
    case OF_ATTR_TENSOR:
      return value.tensors()[i].DebugString();
  }
  __builtin_unreachable();
}

std::string JoinElements(const AttrValue& value) {
  std::string text;
  for (int64_t i = 0; i < value.size(); ++i) {
    StrAppend(&text, i == 0 ? "" : ", ", ElementToString(value, i));
  }
  return text;
}

bool SameElement(const AttrValue& a, int64_t i, const AttrValue& b, int64_t j) {
  detail::AttrKey first, second;
  first.AddElement(a.abi(), i);
  second.AddElement(b.abi(), j);
  return first.bytes() == second.bytes();
}

AttrValue EmptyList(int32_t kind) {
  switch (detail::ToAttrKind(kind)) {
    case OF_ATTR_INT:
      return Span<int64_t>();
    case OF_ATTR_FLOAT:
      return Span<float>();
    case OF_ATTR_DOUBLE:
      return Span<double>();
    case OF_ATTR_BOOL:
      return Span<bool>();
    case OF_ATTR_STRING:
      return Span<std::string_view>();
    case OF_ATTR_TYPE:
      return Span<DataType>();
    case OF_ATTR_SHAPE:
      return Span<PartialTensorShape>();
    case OF_ATTR_TENSOR:
      return Span<Tensor>();
  }
  __builtin_unreachable();
}

// Converts numbers to Real. Returns `value` unchanged if an int is not exact as a Real, or if a
// finite number would overflow.
template <typename Real>
AttrValue ToReals(const AttrValue& value) {
  std::vector<Real> reals(value.floats().begin(), value.floats().end());
  for (const int64_t integer : value.ints()) {
    const Real rounded = reals.emplace_back(static_cast<Real>(integer));
    if (rounded >= 0x1p63f || static_cast<int64_t>(rounded) != integer) return value;
  }
  for (const double wide : value.doubles()) {
    if (std::isinf(reals.emplace_back(static_cast<Real>(wide))) && !std::isinf(wide)) return value;
  }
  if (static_cast<int64_t>(reals.size()) != value.size() || value.kind() == 0) return value;
  return value.is_list() ? AttrValue(reals) : AttrValue(reals[0]);
}

// Graph files and ONNX have no double attrs, so they hold a double attr as a scalar or vector
// tensor.
AttrValue FromDoubleTensor(const AttrDef& attr, const AttrValue& value) {
  const Tensor& tensor = value.tensors()[0];
  if (tensor.dtype() != DT_DOUBLE || tensor.dims() != (attr.is_list ? 1 : 0)) return value;
  const Span<double> doubles(static_cast<const double*>(tensor.data()), tensor.NumElements());
  return attr.is_list ? AttrValue(doubles) : AttrValue(doubles[0]);
}

// Returns `value` converted to the attr's kind, or unchanged if it cannot be converted.
AttrValue Convert(const AttrDef& attr, const AttrValue& value) {
  const bool is_empty_list = value.is_list() && value.size() == 0;
  if (attr.is_list && is_empty_list) return EmptyList(attr.kind);
  if (attr.kind == OF_ATTR_SHAPE && !attr.is_list && value.is_list() &&
      (value.kind() == OF_ATTR_INT || is_empty_list) && value.size() <= OF_MAX_RANK) {
    return PartialTensorShape(value.ints());
  }
  if (attr.kind == OF_ATTR_DOUBLE && value.kind() == OF_ATTR_TENSOR && !value.is_list())
    return FromDoubleTensor(attr, value);
  if (!detail::IsRealKind(attr.kind) || attr.is_list != value.is_list()) return value;
  return attr.kind == OF_ATTR_FLOAT ? ToReals<float>(value) : ToReals<double>(value);
}

// Refuses what no attr of the value's kind can hold.
Status CheckElements(const AttrDef& attr, const AttrValue& value) {
  for (DataType type : value.types()) {
    if (detail::IsValidType(type)) continue;
    return errors::InvalidArgument("Value for attr '", attr.name, "' of ", static_cast<int>(type),
                                   " is not an element type");
  }
  for (const PartialTensorShape& shape : value.shapes()) {
    const Span<int64_t> sizes = shape.dim_sizes();
    if (std::all_of(sizes.begin(), sizes.end(), [](int64_t size) { return size >= -1; })) continue;
    return errors::InvalidArgument("Value for attr '", attr.name, "' of ", shape,
                                   " has a negative size; only -1, for unknown, is allowed");
  }
  for (const Tensor& tensor : value.tensors()) {
    if (tensor.IsInitialized()) continue;
    return errors::InvalidArgument("Value for attr '", attr.name, "' is a tensor with no value");
  }
  return OkStatus();
}

Status CheckMinimum(const AttrDef& attr, const AttrValue& value) {
  const int64_t measure = attr.is_list ? value.size() : value.ints()[0];
  if (measure >= *attr.minimum) return OkStatus();
  return errors::InvalidArgument(attr.is_list ? "Length" : "Value", " for attr '", attr.name,
                                 "' of ", measure, " must be at least minimum ", *attr.minimum);
}

Status CheckAllowed(const AttrDef& attr, const AttrValue& value) {
  for (int64_t i = 0; i < value.size(); ++i) {
    int64_t j = 0;
    while (j < attr.allowed.size() && !SameElement(value, i, attr.allowed, j)) ++j;
    if (j < attr.allowed.size()) continue;
    std::vector<std::string_view> words;
    for (OF_String word : attr.allowed.strings()) words.push_back(detail::View(word));
    const std::string hint = words.empty() ? "" : Suggest(detail::View(value.strings()[i]), words);
    return errors::InvalidArgument(
        "Value for attr '", attr.name, "' of ", ElementToString(value, i),
        " is not in the list of allowed values: ", JoinElements(attr.allowed),
        hint.empty() ? "" : ".", hint);
  }
  return OkStatus();
}

}  // namespace

std::string AttrToString(const AttrValue& value) {
  return value.is_list() ? StrCat("[", JoinElements(value), "]") : JoinElements(value);
}

Status ConformAttr(const AttrDef& attr, AttrValue* value) {
  const auto has_kind = [&] {
    return value->kind() == attr.kind && value->is_list() == attr.is_list;
  };
  if (!has_kind()) *value = Convert(attr, *value);
  if (!has_kind()) {
    return errors::InvalidArgument("Value for attr '", attr.name, "' must be of kind ",
                                   AttrKindName(attr.kind, attr.is_list), ", but got ",
                                   AttrKindName(value->kind(), value->is_list()),
                                   value->kind() == 0 ? "" : " ", AttrToString(*value));
  }
  OPFORGE_RETURN_IF_ERROR(CheckElements(attr, *value));
  if (attr.minimum) OPFORGE_RETURN_IF_ERROR(CheckMinimum(attr, *value));
  return attr.allowed.kind() == 0 ? OkStatus() : CheckAllowed(attr, *value);
}

}  // namespace opforge::host
