#include "framework/host/function/signature.h"

#include <algorithm>
#include <string>

#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// A parameter that the spec asks for.
struct Needed {
  std::string name;
  OF_FunctionParameter parameter;
  std::vector<DataType> other_types = {};  // Other types that are also acceptable.
};

bool IsEllipsis(const DimExpr& dim) { return dim.kind == DimExpr::kEllipsis; }

bool AreAmong(Span<DataType> types, Span<DataType> allowed) {
  return !types.empty() && std::all_of(types.begin(), types.end(), [&](DataType type) {
    return std::find(allowed.begin(), allowed.end(), type) != allowed.end();
  });
}

// Empty if any type is allowed.
Span<DataType> TypesOf(const OpDef& op, const ArgDef& argument) {
  if (argument.type_attr < 0) return {&argument.type, 1};
  return op.attrs[argument.type_attr].allowed.types();
}

template <typename... Args>
Status Cannot(const std::string& spec, const Args&... reason) {
  return errors::InvalidArgument("a function cannot take '", spec, "': ", reason...);
}

Status CheckForm(const OpDef& op, const ArgDef& argument, bool is_output) {
  if (argument.is_list() || argument.is_ref || argument.is_mutable || argument.is_strided) {
    return Cannot(argument.spec, "lists, Ref, mutable and strided arguments need an OpKernel");
  }
  const auto is_open = [](const DimExpr& dim) { return dim.kind == DimExpr::kDataDependent; };
  if (!argument.dims || std::any_of(argument.dims->begin(), argument.dims->end(), is_open)) {
    return Cannot(argument.spec, "give it dimensions, with no '?', as in [...] or [..., C]");
  }
  if (HasEllipsis(argument) && !IsEllipsis(argument.dims->front())) {
    return Cannot(argument.spec, "'...' must come before the other dimensions");
  }
  const auto sets_count = [](const ArgDef& input) {
    return HasEllipsis(input) && !input.is_optional;
  };
  const bool has_elements = std::any_of(op.inputs.begin(), op.inputs.end(), sets_count);
  if (HasEllipsis(argument) && !has_elements) {
    return Cannot(argument.spec, "an input that is not optional must have '...' too");
  }
  if (is_output && has_elements && !HasEllipsis(argument)) {
    return Cannot(
        argument.spec,
        "each element of '...' has its own outputs, so the output's dimensions must start "
        "with '...'");
  }
  return OkStatus();
}

Status AddArgument(const OpDef& op, const ArgDef& argument, bool is_output,
                   std::vector<Needed>* needed) {
  OPFORGE_RETURN_IF_ERROR(CheckForm(op, argument, is_output));
  OF_FunctionParameter parameter = {};
  parameter.rank = static_cast<int32_t>(argument.dims->size()) - HasEllipsis(argument);
  if (is_output) parameter.flags = OF_PARAMETER_OUTPUT;
  if (argument.is_optional) parameter.flags = OF_PARAMETER_OPTIONAL;

  const Span<DataType> types = TypesOf(op, argument);
  if (types.size() == 1 && (DataTypeIsInteger(types[0]) || types[0] == DT_BOOL)) {
    parameter.dtype = types[0];
  } else if (!is_output && AreAmong(types, {DT_INT32, DT_INT64})) {
    parameter.dtype = DT_INT64;
  } else if (!IsFloating(op, argument)) {
    return Cannot(argument.spec, "its types must be among half, bfloat16, float and double, or ",
                  "be one integer type or bool, or for an input be int32 and int64");
  }
  needed->push_back({argument.name, parameter});
  if (parameter.dtype == DT_INT32 && !is_output) needed->back().other_types = {DT_INT64};
  return OkStatus();
}

Status AddAttr(const AttrDef& attr, std::vector<Needed>* needed) {
  const auto add = [&](DataType dtype, std::vector<DataType> others) {
    needed->push_back({attr.name, {dtype, attr.is_list, 0}, std::move(others)});
    return OkStatus();
  };
  if (attr.kind == OF_ATTR_INT) return add(DT_INT64, {DT_INT32});
  if (attr.kind == OF_ATTR_FLOAT) return add(DT_FLOAT, {DT_DOUBLE});
  if (attr.kind == OF_ATTR_DOUBLE) return add(DT_DOUBLE, {DT_FLOAT});
  if (attr.kind == OF_ATTR_BOOL) return add(DT_BOOL, {});
  if (attr.kind == OF_ATTR_STRING && !attr.is_list) return add(DT_STRING, {});
  return Cannot(attr.spec, "an attr must be a number, a bool, a list of those, a string, or a ",
                "type that an input decides");
}

Status ListNeeded(const OpDef& op, std::vector<Needed>* needed) {
  if (op.is_stateful || op.is_random || op.outputs.empty()) {
    return errors::InvalidArgument(
        "an op that is stateful or random, or has no output, needs an OpKernel");
  }
  for (const ArgDef& input : op.inputs) {
    OPFORGE_RETURN_IF_ERROR(AddArgument(op, input, false, needed));
  }
  for (const AttrDef* attr : PassedAttrs(op)) OPFORGE_RETURN_IF_ERROR(AddAttr(*attr, needed));
  for (const ArgDef& output : op.outputs) {
    OPFORGE_RETURN_IF_ERROR(AddArgument(op, output, true, needed));
  }
  OF_FunctionParameter& last = needed->back().parameter;
  if (op.outputs.size() == 1 && last.rank == 0) last.flags |= OF_PARAMETER_RETURNED;
  return OkStatus();
}

bool Fits(const OF_FunctionParameter& given, const Needed& needed) {
  const OF_FunctionParameter& wanted = needed.parameter;
  return given.rank == wanted.rank &&
         (given.flags | OF_PARAMETER_RETURNED) == (wanted.flags | OF_PARAMETER_RETURNED) &&
         (given.dtype == wanted.dtype ||
          AreAmong({static_cast<DataType>(given.dtype)}, needed.other_types));
}

// Returns a parameter's type as C++ spells it.
std::string Spell(const OF_FunctionParameter& parameter) {
  std::string type = IsT(parameter)                 ? "T"
                     : parameter.dtype == DT_STRING ? "std::string_view"
                                                    : detail::RowOf(parameter.dtype).name;
  if (parameter.rank != 0) {
    type = StrCat(IsOutput(parameter) ? "Out<" : "In<", type, ", ", parameter.rank, ">");
  } else if (parameter.flags == OF_PARAMETER_OUTPUT) {
    type += "&";
  }
  return (parameter.flags & OF_PARAMETER_OPTIONAL) != 0 ? StrCat("Optional<", type, ">") : type;
}

std::string Spell(const std::string& function, std::vector<Needed> parameters) {
  std::string result = "void";
  if (!parameters.empty() && (parameters.back().parameter.flags & OF_PARAMETER_RETURNED) != 0) {
    result = Spell(parameters.back().parameter);
    parameters.pop_back();
  }
  const auto spell = [](const Needed& one) {
    return StrCat(Spell(one.parameter), one.name.empty() ? "" : " ", one.name);
  };
  return StrCat(result, " ", function, "(", StrJoin(parameters, ", ", spell), ")");
}

std::string SpellSpec(const OpDef& op) {
  const auto spec = [](const ArgDef& argument) { return argument.spec; };
  std::string text = StrJoin(op.inputs, ", ", spec);
  for (const AttrDef* attr : PassedAttrs(op))
    StrAppend(&text, text.empty() ? "" : ", ", attr->spec);
  return StrCat(text, " -> ", StrJoin(op.outputs, ", ", spec));
}

// Returns what is wrong with the parameters, or "".
std::string FindMisfit(Span<OF_FunctionParameter> given, const std::vector<Needed>& needed) {
  if (given.size() != needed.size()) {
    return StrCat("it has ", given.size(), " inputs, attrs and outputs, but the op has ",
                  needed.size());
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (Fits(given[i], needed[i])) continue;
    return StrCat("'", needed[i].name, "' must be ", Spell(needed[i].parameter), ", but is ",
                  Spell(given[i]));
  }
  return "";
}

}  // namespace

bool HasEllipsis(const ArgDef& argument) {
  return argument.dims && std::any_of(argument.dims->begin(), argument.dims->end(), IsEllipsis);
}

bool IsFloating(const OpDef& op, const ArgDef& argument) {
  return AreAmong(TypesOf(op, argument), {DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE});
}

std::vector<const AttrDef*> PassedAttrs(const OpDef& op) {
  std::vector<const AttrDef*> passed;
  for (const AttrDef& attr : op.attrs) {
    if (!attr.inferred) passed.push_back(&attr);
  }
  return passed;
}

Status CheckSignature(const FunctionDef& function, const OpDef& op) {
  const std::string lead = StrCat(function.kernel.source, ": the function ", function.name,
                                  " does not fit the op ", op.name, " (", op.source, "): ");
  std::vector<Needed> needed, given;
  if (const Status status = ListNeeded(op, &needed); !status.ok()) {
    return errors::InvalidArgument(lead, status.message(), ".");
  }
  const std::string misfit = FindMisfit(function.parameters, needed);
  if (misfit.empty()) return OkStatus();
  for (const OF_FunctionParameter& parameter : function.parameters)
    given.push_back({"", parameter});
  return errors::InvalidArgument(lead, misfit, ".\n  The spec is:     ", SpellSpec(op),
                                 "\n  It needs:        ", Spell(function.name, needed),
                                 "\n  The function is: ", Spell(function.name, given));
}

}  // namespace opforge::host
