#include "bridges/common/ops.h"

#include <algorithm>

#include "opforge/base/str_cat.h"
#include "opforge/base/utf8.h"

namespace opforge::bridges {
namespace {

std::string Obstacle(const Op& op, const OF_ArgInfo& argument, const Framework& framework) {
  const auto type = static_cast<DataType>(argument.dtype);
  const int32_t type_attr = std::max(argument.type_attr, argument.type_list_attr);
  if (argument.is_ref != 0) return "is a Ref to a variable, which only OpForge's graphs have";
  if (type == DT_RESOURCE) return "is a resource, which only OpForge's own runtime has";
  if (type_attr < 0)
    return framework.has_type(type) ? "" : StrCat("has type ", type, ", which it lacks");
  const OF_AttrInfo& attr = *op.attrs()[type_attr];
  if (!UsableTypes(attr, framework).empty()) return "";
  return StrCat("has only types that it lacks (", View(attr.spec), ")");
}

}  // namespace

std::string MessageOf(const Status& status) {
  return detail::EscapeBytes(status.message(), [](char32_t code) { return code != 0; });
}

std::vector<DataType> UsableTypes(const OF_AttrInfo& attr, const Framework& framework) {
  const auto is_allowed = [&](DataType type) {
    if (attr.allowed == nullptr) return true;
    const auto* allowed = static_cast<const int32_t*>(attr.allowed->values);
    return std::count(allowed, allowed + attr.allowed->count, type) != 0;
  };
  std::vector<DataType> types;
  for (int32_t number = 0; number < detail::kNumDataTypes; ++number) {
    const auto type = static_cast<DataType>(number);
    if (!detail::IsValidType(type) || type == DT_RESOURCE) continue;
    if (is_allowed(type) && framework.has_type(type)) types.push_back(type);
  }
  return types;
}

std::string WhySkipped(const Op& op, const Framework& framework) {
  const std::string opening = StrCat(op.name(), " cannot run in ", framework.name, ": ");
  for (Span<const OF_ArgInfo*> arguments : {op.inputs(), op.outputs()}) {
    for (const OF_ArgInfo* argument : arguments) {
      const std::string obstacle = Obstacle(op, *argument, framework);
      if (!obstacle.empty()) return StrCat(opening, "'", View(argument->name), "' ", obstacle);
    }
  }
  for (const OF_AttrInfo* attr : op.attrs()) {
    const bool is_tensor_list = attr->kind == OF_ATTR_TENSOR && attr->is_list != 0;
    if (is_tensor_list && !framework.has_tensor_list_attrs && attr->default_value == nullptr)
      return StrCat(opening, "attr '", View(attr->name), "' is a list(tensor), which it lacks");
  }
  return "";
}

}  // namespace opforge::bridges
