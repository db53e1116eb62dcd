#include "checker/values/json_attr.h"

#include "checker/values/json_element.h"
#include "checker/values/json_tensor.h"
#include "opforge/base/attr_kind.h"

namespace opforge::cli {
namespace {

template <typename T>
Status Read(const Json& json, T* value) {
  Tensor scalar(DataTypeToEnum<T>::value, {});
  OPFORGE_RETURN_IF_ERROR(ElementFromJson(json, 0, &scalar));
  *value = scalar.scalar<T>()();
  return Status();
}
Status Read(const Json& json, DataType* value) { return DataTypeFromJson(json, value); }
Status Read(const Json& json, PartialTensorShape* value) { return ShapeFromJson(json, value); }
Status Read(const Json& json, Tensor* value) {
  OF_Operand operand = {};
  OPFORGE_RETURN_IF_ERROR(CheckIsQuoted(json));
  OPFORGE_RETURN_IF_ERROR(OperandFromJson(json, &operand));
  return TensorFromJson(json, static_cast<DataType>(OF_ChooseType(operand)), value);
}

template <typename T>
Status ReadAttr(const Json& json, bool is_list, AttrValue* value) {
  if (is_list && json.kind != Json::kList) return errors::InvalidArgument(json, " is not a list");
  std::vector<T> list;
  T element{};
  for (const Json& item : is_list ? Span<Json>(json.items) : Span<Json>(&json, 1)) {
    OPFORGE_RETURN_IF_ERROR(Read(item, &element));
    list.push_back(element);
  }
  *value = is_list ? AttrValue(list) : AttrValue(element);
  return Status();
}

template <typename T>
const T& At(const OF_AttrValue& value, int64_t index) {
  return static_cast<const T*>(value.values)[index];
}

template <typename Real>
Json WriteReal(Real number) {
  Tensor scalar(DataTypeToEnum<Real>::value, {});
  scalar.scalar<Real>()() = number;
  return ElementToJson(scalar, 0);
}

Json Write(const OF_AttrValue& value, int64_t index) {
  switch (detail::ToAttrKind(value.kind)) {
    case OF_ATTR_INT:
      return Json::Number(StrCat(At<int64_t>(value, index)));
    case OF_ATTR_FLOAT:
      return WriteReal(At<float>(value, index));
    case OF_ATTR_DOUBLE:
      return WriteReal(At<double>(value, index));
    case OF_ATTR_BOOL:
      return Json::Bool(At<uint8_t>(value, index) != 0);
    case OF_ATTR_STRING:
      return TextToJson(detail::View(At<OF_String>(value, index)));
    case OF_ATTR_TYPE:
      return Json::String(DataTypeString(At<DataType>(value, index)));
    case OF_ATTR_SHAPE:
      return ShapeToJson(At<PartialTensorShape>(value, index));
    case OF_ATTR_TENSOR:
      return TensorToJson(At<Tensor>(value, index), /*typed=*/true);
  }
  __builtin_unreachable();
}

}  // namespace

Status AttrFromJson(const Json& json, const OF_AttrInfo& attr, AttrValue* value) {
  const bool is_list = attr.is_list != 0;
  switch (detail::ToAttrKind(attr.kind)) {
    case OF_ATTR_INT:
      return ReadAttr<int64_t>(json, is_list, value);
    case OF_ATTR_FLOAT:
      return ReadAttr<float>(json, is_list, value);
    case OF_ATTR_DOUBLE:
      return ReadAttr<double>(json, is_list, value);
    case OF_ATTR_BOOL:
      return ReadAttr<bool>(json, is_list, value);
    case OF_ATTR_STRING:
      return ReadAttr<std::string>(json, is_list, value);
    case OF_ATTR_TYPE:
      return ReadAttr<DataType>(json, is_list, value);
    case OF_ATTR_SHAPE:
      return ReadAttr<PartialTensorShape>(json, is_list, value);
    case OF_ATTR_TENSOR:
      return ReadAttr<Tensor>(json, is_list, value);
  }
  __builtin_unreachable();
}

Json AttrToJson(const OF_AttrValue& value) {
  if (!value.is_list) return Write(value, 0);
  Json list = Json::List();
  for (int64_t i = 0; i < value.count; ++i) list.items.push_back(Write(value, i));
  return list;
}

}  // namespace opforge::cli
