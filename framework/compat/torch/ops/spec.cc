#include "framework/compat/torch/ops/spec.h"

#include <algorithm>
#include <cctype>
#include <iomanip>

namespace opforge::aten {
namespace {

std::string ResultName(const Function& function, size_t index) {
  const bool is_named = index < function.results.size() && !function.results[index].name.empty();
  std::string name = is_named ? SpecName(function.results[index], "result", index)
                     : function.results.size() == 1 ? "result"
                                                    : at::str("result", index);
  const auto is_taken = [&](const Parameter& parameter) { return parameter.name == name; };
  while (std::any_of(function.parameters.begin(), function.parameters.end(), is_taken)) name += "_";
  return name;
}

bool Strip(std::string_view suffix, std::string* type) {
  const bool has_it =
      type->size() > suffix.size() && type->substr(type->size() - suffix.size()) == suffix;
  if (has_it) type->resize(type->size() - suffix.size());
  return has_it;
}

std::string LiteralOf(const IValue& value) {
  if (value.isString())
    return value.toStringRef().find_first_of("'\\\n") == std::string::npos
               ? "'" + value.toStringRef() + "'"
               : "";
  if (value.isBool()) return value.toBool() ? "true" : "false";
  if (value.isInt()) return std::to_string(value.toInt());
  if (value.isDouble()) return at::str(std::setprecision(17), value.toDouble());
  if (!value.isList()) return "";
  std::string items;
  for (const IValue& item : value.toList()) items += (items.empty() ? "" : ", ") + LiteralOf(item);
  return "[" + items + "]";
}

// Returns the part of an attr's spec that follows its name, or "" if no attr can hold the
// parameter's type. An optional parameter becomes a list attr, in which an empty list stands for
// None.
std::string AttrSpec(const Parameter& parameter) {
  const std::map<std::string, std::string> kinds = {
      {"int", "int"},    {"float", "double"},  {"Scalar", "double"},  {"bool", "bool"},
      {"str", "string"}, {"Device", "string"}, {"ScalarType", "type"}};
  std::string type = parameter.type;
  const bool is_optional = Strip("?", &type), is_list = Strip("[]", &type);
  if (kinds.count(type) == 0) return "";
  std::string literal =
      parameter.default_value && type != "ScalarType" ? LiteralOf(*parameter.default_value) : "";
  if (is_optional && (!is_list || literal.empty())) literal = "[" + literal + "]";
  return (is_optional || is_list ? "list(" + kinds.at(type) + ")" : kinds.at(type)) +
         (literal.empty() ? "" : " = " + literal);
}

// Writes the clauses of the function's spec, and returns false if no spec can state its types. With
// `is_example`, the spec is for the author to edit, and has one type attr and placeholder shapes.
// Otherwise, each tensor has its own type attr and no shape.
bool WriteSpec(const Function& function, bool is_example, std::vector<Clause>* clauses) {
  if (is_example) clauses->push_back({OF_CLAUSE_ATTR, "T: {float, double}"});
  const auto add_tensor = [&](int32_t kind, const std::string& name, const std::string& words,
                              bool is_list) {
    const bool is_open = !is_example || is_list;
    if (is_open)
      clauses->push_back(
          {OF_CLAUSE_ATTR, at::str("T_", name,
                                   is_list                   ? ": list(type) >= 0"
                                   : kind == OF_CLAUSE_INPUT ? ": type"
                                                             : ": type = DT_FLOAT")});
    clauses->push_back({kind, at::str(name, ": ", words, is_open ? "T_" + name : "T[...]")});
  };
  bool is_possible = function.obstacle.empty() && function.has_signature;
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    const std::string name = SpecName(parameter, "arg", i), &type = parameter.type;
    if (type == "Tensor" || type == "Tensor?" || type == "Tensor[]") {
      add_tensor(
          OF_CLAUSE_INPUT, name,
          at::str(type == "Tensor?" ? "optional " : "", parameter.is_written ? "mutable " : ""),
          type == "Tensor[]");
    } else {
      clauses->push_back({OF_CLAUSE_ATTR, name + ": " + AttrSpec(parameter)});
      is_possible &= !AttrSpec(parameter).empty();
    }
  }
  const std::map<std::string, std::string> fixed = {
      {"int", "int64[]"},  {"float", "double[]"}, {"Scalar", "double[]"},   {"bool", "bool[]"},
      {"str", "string[]"}, {"int[]", "int64[?]"}, {"float[]", "double[?]"}, {"bool[]", "bool[?]"}};
  for (size_t i = 0; i < function.results.size(); ++i) {
    const std::string name = ResultName(function, i), &type = function.results[i].type;
    if (fixed.count(type) != 0) {
      clauses->push_back({OF_CLAUSE_OUTPUT, name + ": " + fixed.at(type)});
    } else {
      add_tensor(OF_CLAUSE_OUTPUT, name, "", type == "Tensor[]" && !is_example);
      is_possible &= type == "Tensor" || type == "Tensor?" || type == "Tensor[]";
    }
  }
  return is_possible;
}

std::string Registration(const Function& function) {
  std::vector<Clause> clauses;
  WriteSpec(function, /*is_example=*/true, &clauses);
  std::string text = at::str("  REGISTER_OP(\"", function.op, "\")");
  for (const auto& [kind, spec] : clauses)
    text += at::str("\n      .",
                    kind == OF_CLAUSE_ATTR    ? "Attr"
                    : kind == OF_CLAUSE_INPUT ? "Input"
                                              : "Output",
                    "(\"", spec, "\")");
  const bool is_list = function.results.size() == 1 && function.results[0].type == "Tensor[]";
  return text + (is_list ? ";  // Give an output for each tensor of the list.\n" : ";\n");
}

std::vector<std::string> TensorNames(const Function& function) {
  std::vector<std::string> names;
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    if (function.parameters[i].holds_tensors())
      names.push_back(SpecName(function.parameters[i], "arg", i));
  }
  return names;
}

// Guesses the arguments of `backward`. The incoming gradient is taken to be the first tensor with
// "grad" in its name, or else the last tensor.
std::string GuessArguments(const Function& forward, const Function& backward) {
  const std::vector<std::string> inputs = TensorNames(forward), taken = TensorNames(backward);
  const auto is_gradient = [](const std::string& name) { return name.find("grad") != name.npos; };
  const size_t named = std::find_if(taken.begin(), taken.end(), is_gradient) - taken.begin();
  const std::string result = ResultName(forward, 0);
  std::string text;
  for (size_t i = 0, next = 0; i < taken.size(); ++i) {
    const bool is_arriving = i == std::min(named, taken.size() - 1);
    text += i == 0 ? "" : ", ";
    text += is_arriving ? "grad(" + result + ")" : next < inputs.size() ? inputs[next++] : result;
  }
  return text;
}

std::string GuessTargets(const Function& forward, const Function& backward) {
  const std::vector<std::string> inputs = TensorNames(forward);
  const bool is_list = !backward.results.empty() && backward.results[0].type == "Tensor[]";
  std::string text;
  for (size_t i = 0; i < inputs.size() && (is_list || i < backward.results.size()); ++i)
    text += (i == 0 ? "" : ", ") + inputs[i];
  return text;
}

// Guesses from the names which function is the backward pass of `function`. The guess is used only
// in the suggested file.
const Function* FindBackward(const Function& function) {
  std::string stem = function.name;
  Strip("forward", &stem);
  for (const Function& other : Extension::Get().functions) {
    const bool is_named_so = other.name == function.name + "_backward" ||
                             other.name == (stem == "forward" ? "" : stem) + "backward";
    if (is_named_so && &other != &function && !function.parameters.empty()) return &other;
  }
  return nullptr;
}

}  // namespace

std::string SpecName(const Parameter& parameter, const char* stem, size_t index) {
  return !parameter.name.empty() && std::isalpha(static_cast<unsigned char>(parameter.name[0])) != 0
             ? parameter.name
             : at::str(stem, index);
}

bool ImpliedSpec(const Function& function, std::vector<Clause>* clauses) {
  return WriteSpec(function, /*is_example=*/false, clauses);
}

std::string SuggestedFile(const Function& function) {
  std::string text = "  #include \"opforge/op.h\"\n\n" + Registration(function);
  if (const Function* backward = FindBackward(function)) {
    text += at::str(Registration(*backward), "  // Name what ", backward->name,
                    " takes, and then the inputs whose gradients it gives.\n",
                    "  REGISTER_OP_GRADIENT(\"", function.op, "\", opforge::GradientOp(\"",
                    backward->op, "\", \"", GuessArguments(function, *backward), "\", \"",
                    GuessTargets(function, *backward), "\"));\n");
  }
  return text;
}

}  // namespace opforge::aten
