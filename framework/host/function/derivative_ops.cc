#include "framework/host/function/derivative_ops.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "framework/host/function/signature.h"
#include "framework/host/spec/op_parser.h"

namespace opforge::host {
namespace {

std::vector<int> FloatingOnes(const OpDef& op, const std::vector<ArgDef>& arguments) {
  std::vector<int> indices;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (IsFloating(op, arguments[i])) indices.push_back(static_cast<int>(i));
  }
  return indices;
}

// An input's spec cannot have arithmetic, so a computed size becomes "?". The kernel checks it.
std::string InputDim(const OpDef& op, const DimExpr& dim) {
  switch (dim.kind) {
    case DimExpr::kLiteral:
      return StrCat(dim.value);
    case DimExpr::kName:
      return op.dim_names[dim.value];
    case DimExpr::kAttr:
      return op.attrs[dim.value].name;
    case DimExpr::kEllipsis:
      return "...";
    case DimExpr::kDataDependent:
    case DimExpr::kOperation:
      break;
  }
  return "?";
}

std::string TangentPrefix(int order) { return order == 1 ? "tangent" : StrCat("tangent", order); }

}  // namespace

OpFamily::OpFamily(OpDef op)
    : op_(std::move(op)),
      variables_(FloatingOnes(op_, op_.inputs)),
      results_(FloatingOnes(op_, op_.outputs)) {}

bool OpFamily::has_choice() const {
  return variables_.size() != 1 || op_.inputs[variables_[0]].is_optional;
}

std::string OpFamily::WantsName(int variable) const {
  return FreshName("wants_" + op_.inputs[variables_[variable]].name);
}

int OpFamily::TangentInput(int direction, int variable) const {
  return static_cast<int>(op_.inputs.size() + direction * variables_.size()) + variable;
}

int OpFamily::GradientInput(Derivative derivative, int result) const {
  return TangentInput(derivative.order, 0) + result;
}

std::string OpFamily::NameOf(Derivative derivative) const {
  return StrCat(op_.name, derivative.is_reverse ? "Grad" : "",
                derivative.order > 0 ? "Tangent" : "",
                derivative.order > 1 ? StrCat(derivative.order) : "");
}

Status OpFamily::Define(Derivative derivative, OpDef* defined) const {
  std::deque<std::string> texts;
  std::vector<OF_Clause> clauses;
  const auto add = [&](int32_t kind, std::string text) {
    clauses.push_back({kind, 0, detail::ToAbi(texts.emplace_back(std::move(text))), 0});
  };

  // The op's own attrs and inputs come first, so its DimExprs mean the same in the new op.
  for (const AttrDef& attr : op_.attrs) add(OF_CLAUSE_ATTR, attr.spec);
  for (const ArgDef& input : op_.inputs) add(OF_CLAUSE_INPUT, input.spec);
  for (int direction = 1; direction <= derivative.order; ++direction) {
    for (const int i : variables_) {
      add(OF_CLAUSE_INPUT,
          Like(op_.inputs[i], TangentPrefix(direction), has_choice() ? "optional " : "", true));
    }
  }
  for (const int i : results_) {
    if (derivative.is_reverse) {
      add(OF_CLAUSE_INPUT,
          Like(op_.outputs[i], "grad", results_.size() > 1 ? "optional " : "", true));
    } else {
      add(OF_CLAUSE_OUTPUT, Like(op_.outputs[i], TangentPrefix(derivative.order), "", false));
    }
  }
  for (size_t v = 0; derivative.is_reverse && v < variables_.size(); ++v) {
    const ArgDef& input = op_.inputs[variables_[v]];
    const std::string wants = WantsName(static_cast<int>(v));
    if (has_choice())
      add(OF_CLAUSE_ATTR, StrCat(wants, ": int >= 0 = ", input.is_optional ? 0 : 1));
    add(OF_CLAUSE_OUTPUT, Like(input, "grad", has_choice() ? wants + " * " : "", false));
  }
  add(OF_CLAUSE_DOC, Summary(derivative));

  const std::string name = NameOf(derivative);
  OF_OpDecl decl = {};
  decl.statement = {detail::ToAbi(name), detail::ToAbi(op_.source.file), op_.source.line,
                    static_cast<int32_t>(clauses.size()), clauses.data()};
  return ParseOp(decl, defined);
}

// Returns `name`, prefixed with "new_" as often as needed to differ from the op's own names.
std::string OpFamily::FreshName(std::string name) const {
  const auto has = [&](const auto& defs) {
    return std::any_of(defs.begin(), defs.end(), [&](const auto& def) { return def.name == name; });
  };
  const std::vector<std::string>& dims = op_.dim_names;
  while (has(op_.inputs) || has(op_.attrs) || std::count(dims.begin(), dims.end(), name) != 0) {
    name.insert(0, "new_");
  }
  return name;
}

// Returns the spec of an argument with the type and the shape of one of the op's arguments. `words`
// go before the type.
std::string OpFamily::Like(const ArgDef& argument, const std::string& prefix,
                           const std::string& words, bool is_input) const {
  const std::string type =
      argument.type_attr < 0 ? DataTypeString(argument.type) : op_.attrs[argument.type_attr].name;
  const auto spell = [&](const DimExpr& dim) { return InputDim(op_, dim); };
  const std::string dims =
      is_input ? StrCat("[", StrJoin(*argument.dims, ", ", spell), "]") : argument.dims_text;
  return StrCat(FreshName(StrCat(prefix, "_", argument.name)), ": ", words, type, dims);
}

std::string OpFamily::Summary(Derivative derivative) const {
  if (derivative.is_reverse) return StrCat("The gradient of ", NameOf({derivative.order}), ".");
  return StrCat("The derivative of ", op_.name, " in ",
                derivative.order == 1 ? "one direction." : "two directions.");
}

}  // namespace opforge::host
