#include "bridges/torch/shim/schema.h"

#include <charconv>
#include <cmath>

#include "opforge/base/attr_kind.h"
#include "opforge/base/span.h"
#include "opforge/base/str_cat.h"

namespace opforge::bridges::torch {
namespace {

const char* TypeOf(int32_t kind) {
  switch (detail::ToAttrKind(kind)) {
    case OF_ATTR_INT:
      return "SymInt";
    case OF_ATTR_FLOAT:
    case OF_ATTR_DOUBLE:
      return "float";
    case OF_ATTR_BOOL:
      return "bool";
    case OF_ATTR_STRING:
      return "str";
    case OF_ATTR_TYPE:
      return "ScalarType";
    case OF_ATTR_SHAPE:
      return "int[]";
    case OF_ATTR_TENSOR:
      return "Tensor";
  }
  __builtin_unreachable();
}

// Returns the shortest literal that round-trips the number and does not parse as an int.
template <typename Real>
std::string RealLiteral(Real number) {
  if (!std::isfinite(number)) return "";
  char digits[32];
  const std::string text(digits, std::to_chars(digits, std::end(digits), number).ptr);
  return text.find_first_of(".e") == text.npos ? text + ".0" : text;
}

// Returns the attr's default as a literal, or "" if there is none or a schema cannot hold it.
std::string DefaultLiteral(const OF_AttrInfo& attr) {
  if (attr.default_value == nullptr) return "";
  const void* const values = attr.default_value->values;
  if (attr.kind == OF_ATTR_INT) {
    const std::string text =
        StrJoin(Span(static_cast<const int64_t*>(values), attr.default_value->count), ", ");
    return attr.is_list != 0 ? "[" + text + "]" : text;
  }
  if (attr.is_list != 0) return "";
  if (attr.kind == OF_ATTR_FLOAT) return RealLiteral(*static_cast<const float*>(values));
  if (attr.kind == OF_ATTR_DOUBLE) return RealLiteral(*static_cast<const double*>(values));
  if (attr.kind == OF_ATTR_BOOL)
    return *static_cast<const uint8_t*>(values) != 0 ? "True" : "False";
  if (attr.kind != OF_ATTR_STRING) return "";
  const std::string_view text = detail::View(*static_cast<const OF_String*>(values));
  constexpr char kPlain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ .,:/+-";
  return text.find_first_not_of(kPlain) == text.npos ? StrCat("\"", text, "\"") : "";
}

std::string Tensors(const OF_ArgInfo& argument, std::string_view alias, std::string_view name) {
  const bool is_list = argument.length_attr >= 0 || argument.type_list_attr >= 0;
  return StrCat("Tensor", alias, is_list ? "[]" : "", argument.is_optional != 0 ? "? " : " ", name);
}

}  // namespace

std::string OperatorName(std::string_view prefix, std::string_view function) {
  if (!prefix.empty()) return StrCat(prefix, "_", function);
  // torch.ops.opforge.name is the namespace's own name.
  return StrCat(function, function == "name" ? "_op" : "");
}

std::vector<const OF_AttrInfo*> SettableAttrs(const OF_OpInfo& op) {
  std::vector<const OF_AttrInfo*> attrs;
  for (const OF_Parameter& parameter : Span(op.parameters, op.num_parameters)) {
    if (parameter.is_attr != 0) attrs.push_back(op.attrs[parameter.index]);
  }
  return attrs;
}

bool TakesNone(const OF_AttrInfo& attr) {
  if (attr.default_value != nullptr) return DefaultLiteral(attr).empty();
  return attr.kind == OF_ATTR_SHAPE && attr.is_list == 0;
}

std::vector<std::string> AttrParameters(const OF_OpInfo& op, const ParameterNames& names) {
  std::vector<std::string> parameters;
  for (const OF_AttrInfo* attr : SettableAttrs(op)) {
    const std::string literal = TakesNone(*attr) ? "None" : DefaultLiteral(*attr);
    parameters.push_back(StrCat(TypeOf(attr->kind), attr->is_list != 0 ? "[]" : "",
                                TakesNone(*attr) ? "? " : " ", names.attrs[parameters.size()],
                                attr->default_value != nullptr ? "=" + literal : ""));
  }
  return parameters;
}

std::string Schema(const OF_OpInfo& op, const ParameterNames& names, bool has_seed) {
  std::vector<std::string> parameters, results;
  for (int32_t i = 0; i < op.num_inputs; ++i) {
    const std::string alias = op.inputs[i]->is_mutable != 0 ? StrCat("(a", i, "!)") : "";
    const bool has_default = op.parameters[i].has_default != 0 && !has_seed;
    parameters.push_back(Tensors(*op.inputs[i], alias, names.inputs[i]) +
                         (has_default ? "=None" : ""));
  }
  if (has_seed) parameters.emplace_back("Tensor? opforge_seed");
  for (std::string& attr : AttrParameters(op, names)) parameters.push_back(std::move(attr));
  for (int32_t i = 0; i < op.num_outputs && op.outputs[i]->is_mutable == 0; ++i)
    results.push_back(Tensors(*op.outputs[i], "", names.outputs[i]));
  return StrCat("(", StrJoin(parameters, ", "), ") -> (", StrJoin(results, ", "), ")");
}

}  // namespace opforge::bridges::torch
