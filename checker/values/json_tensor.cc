#include "checker/values/json_tensor.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "checker/values/json_element.h"
#include "opforge/base/foreign_types.h"
#include "opforge/base/text_tensor.h"
#include "opforge/cc/signature.h"

namespace opforge::cli {
namespace {

using detail::ValueRange;

// A tensor's parts, before its elements have a type.
struct Literal {
  DataType dtype = DT_INVALID;  // Unless it is in the typed form.
  TensorShape shape;
  std::vector<const Json*> elements;
};

Status Flatten(const Json& json, int depth, Literal* literal) {
  const bool wants_list = depth < literal->shape.dims();
  if (wants_list != (json.kind == Json::kList) ||
      (wants_list && literal->shape.dim_size(depth) != static_cast<int64_t>(json.items.size()))) {
    return errors::InvalidArgument("the list is ragged: its first items give it the shape ",
                                   literal->shape, ", which ", json, " does not fit");
  }
  if (json.tensor) return errors::InvalidArgument(json, " is a whole tensor, not an element");
  if (!wants_list) {
    literal->elements.push_back(&json);
    return Status();
  }
  for (const Json& item : json.items) OPFORGE_RETURN_IF_ERROR(Flatten(item, depth + 1, literal));
  return Status();
}

Status ReadLists(const Json& json, Literal* literal) {
  for (const Json* first = &json; first && first->kind == Json::kList;) {
    if (literal->shape.dims() == OF_MAX_RANK) {
      return errors::InvalidArgument("a tensor may have at most ", OF_MAX_RANK, " dimensions");
    }
    literal->shape.AddDim(static_cast<int64_t>(first->items.size()));
    first = first->items.empty() ? nullptr : &first->items[0];
  }
  return Flatten(json, 0, literal);
}

Status ReadLiteral(const Json& json, Literal* literal) {
  if (json.tensor) {
    literal->dtype = json.tensor->dtype();
    return Status();
  }
  const Json* values = json.Find("values");
  if (values == nullptr) return ReadLists(json, literal);
  OPFORGE_RETURN_IF_ERROR(ReadLists(*values, literal));
  for (const std::string& key : json.keys) {
    if (key == "dtype") {
      OPFORGE_RETURN_IF_ERROR(DataTypeFromJson(*json.Find(key), &literal->dtype));
    } else if (key == "shape") {
      PartialTensorShape shape;
      OPFORGE_RETURN_IF_ERROR(ShapeFromJson(*json.Find(key), &shape));
      if (shape.num_elements() != literal->shape.num_elements()) {
        return errors::InvalidArgument(literal->elements.size(), " values do not fill the shape ",
                                       shape);
      }
      literal->shape = shape;
    } else if (key != "values") {
      return errors::InvalidArgument("a tensor has a dtype, a shape and values, but no ", key);
    }
  }
  return Status();
}

ValueRange RangeOf(const Json& element) {
  if (element.kind == Json::kBool) return {ValueRange::kBool};
  if (IsNonFinite(element)) return {ValueRange::kFloat};
  if (element.kind == Json::kObject && !IsText(element)) return {ValueRange::kComplex};
  if (element.kind != Json::kNumber) return {ValueRange::kText};
  long double value = 0;
  std::from_chars(element.text.data(), element.text.data() + element.text.size(), value);
  const bool is_integer = element.text.find_first_of(".eE") == std::string::npos;
  return {is_integer ? ValueRange::kInt : ValueRange::kFloat, value, value};
}

// As in Python, a bool among numbers is 0 or 1.
Json AsElementOf(DataType dtype, const Json& element) {
  const bool is_number = dtype != DT_BOOL && !detail::IsText(dtype);
  if (element.kind != Json::kBool || !is_number) return element;
  return Json::Number(element.text == "true" ? "1" : "0");
}

Json NestedLists(const Tensor& tensor, int depth, int64_t* next) {
  if (depth == tensor.dims()) return ElementToJson(tensor, (*next)++);
  Json list = Json::List();
  for (int64_t i = 0; i < tensor.dim_size(depth); ++i) {
    list.items.push_back(NestedLists(tensor, depth + 1, next));
  }
  return list;
}

}  // namespace

Status TensorFromJson(const Json& json, DataType dtype, Tensor* tensor) {
  Literal literal;
  OPFORGE_RETURN_IF_ERROR(ReadLiteral(json, &literal));
  if (literal.dtype != DT_INVALID && literal.dtype != dtype) {
    return errors::InvalidArgument("it is given as ", literal.dtype, ", but must be ", dtype);
  }
  *tensor = json.tensor ? *json.tensor : Tensor(dtype, literal.shape);
  for (size_t i = 0; i < literal.elements.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(ElementFromJson(AsElementOf(dtype, *literal.elements[i]), i, tensor));
  }
  return Status();
}

Status OperandFromJson(const Json& json, OF_Operand* operand) {
  Literal literal;
  OPFORGE_RETURN_IF_ERROR(ReadLiteral(json, &literal));
  ValueRange all, numbers;
  for (const Json* element : literal.elements) {
    const ValueRange range = RangeOf(*element);
    all.Merge(range);
    if (element->kind == Json::kNumber) numbers.Merge(range);
  }
  // Among numbers, text is the mistake, and the error should point at the text.
  const bool is_mixed = all.kind == ValueRange::kText && numbers.kind != ValueRange::kNothing;
  *operand = detail::ToOperand(literal.dtype, is_mixed ? numbers : all);
  return Status();
}

Status CheckIsQuoted(const Json& json) {
  if (!json.is_bare) return Status();
  return errors::InvalidArgument(
      json.text.empty() ? "an empty value" : json.text, " is not JSON, so its type is unknown. ",
      "Write numbers as in 0.5 or [1,5], a file as @FILE.npy, and a string as '",
      TextToJson(json.text), "'");
}

Status DataTypeFromJson(const Json& json, DataType* dtype) {
  std::string name = json.text.substr(json.text.rfind("DT_", 0) == 0 ? 3 : 0);
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  *dtype = detail::TypeNamed(name);
  if (*dtype != DT_INVALID && *dtype != DT_RESOURCE) return Status();
  std::vector<DataType> types(std::begin(detail::kAllDataTypes), std::end(detail::kAllDataTypes));
  types.erase(std::find(types.begin(), types.end(), DT_RESOURCE));
  return errors::InvalidArgument(json, " is not one of the types ", StrJoin(types, ", "));
}

Json TensorToJson(const Tensor& tensor, bool typed) {
  int64_t next = 0;
  Json values = NestedLists(detail::ToCppForm(tensor), 0, &next);
  if (!typed) return values;
  Json json = Json::Object();
  json.Add("dtype", Json::String(DataTypeString(tensor.dtype())))
      .Add("shape", ShapeToJson(tensor.shape()))
      .Add("values", std::move(values));
  return json;
}

Json ShapeToJson(const TensorShape& shape) {
  Json json = shape.dims() < 0 ? Json() : Json::List();
  for (const int64_t size : shape.dim_sizes()) {
    json.items.push_back(size < 0 ? Json() : Json::Number(StrCat(size)));
  }
  return json;
}

Status ShapeFromJson(const Json& json, PartialTensorShape* shape) {
  *shape = json.kind == Json::kNull ? PartialTensorShape() : PartialTensorShape(TensorShape());
  if (json.kind == Json::kNull) return Status();
  if (json.kind != Json::kList || json.items.size() > OF_MAX_RANK) {
    return errors::InvalidArgument(json, " is not a shape, such as [2, null, 3]");
  }
  Tensor size(DT_INT64, {});
  for (const Json& item : json.items) {
    size.scalar<int64_t>()() = -1;
    if (item.kind != Json::kNull) OPFORGE_RETURN_IF_ERROR(ElementFromJson(item, 0, &size));
    if (size.scalar<int64_t>()() < -1) return errors::InvalidArgument(item, " is not a size");
    shape->AddDim(size.scalar<int64_t>()());
  }
  return Status();
}

}  // namespace opforge::cli
