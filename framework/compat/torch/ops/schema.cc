#include "framework/compat/torch/ops/schema.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

namespace opforge::aten {
namespace {

constexpr std::string_view kTensor = "Tensor";

std::string_view Trimmed(std::string_view text) {
  constexpr char kBlanks[] = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  return first == text.npos ? "" : text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

// Returns the position of the first `wanted` that is outside all brackets and quotes.
size_t FindOutside(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == wanted && depth == 0) return i;
    if (c == '"' || c == '\'') i = std::min(text.find(c, i + 1), text.size());
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
  }
  return text.npos;
}

// Splits a list in brackets at its commas.
std::vector<std::string_view> Items(std::string_view list) {
  std::vector<std::string_view> items;
  for (list = Trimmed(list.substr(1, list.size() - 2)); !list.empty();) {
    const size_t comma = FindOutside(list, ',');
    items.push_back(Trimmed(list.substr(0, comma)));
    list = comma == list.npos ? "" : Trimmed(list.substr(comma + 1));
  }
  return items;
}

// Parses a default value. Returns nullopt for a name such as `contiguous_format`: the parameter
// then has no default, so the caller must pass the argument.
std::optional<IValue> ReadLiteral(std::string_view text, const std::string& type) {
  if (text == "None") return IValue();
  if (text == "True" || text == "False") return IValue(text == "True");
  if (text.empty()) return std::nullopt;
  if (text[0] == '"' || text[0] == '\'') return IValue(text.substr(1, text.size() - 2));
  if (text[0] == '[') {
    IValues items;
    for (const std::string_view item : Items(text))
      items.push_back(ReadLiteral(item, type).value_or(IValue()));
    return IValue(std::move(items));
  }
  const std::string number(text);
  char* end = nullptr;
  const int64_t integer = std::strtoll(number.c_str(), &end, 10);
  if (*end == 0 && type.rfind("float", 0) != 0) return IValue(integer);
  const double real = std::strtod(number.c_str(), &end);
  return *end == 0 ? std::optional<IValue>(real) : std::nullopt;
}

// Reads "Tensor(a!)? out=None" or "SymInt[2] size=1". A result may have no name.
Parameter ReadParameter(std::string_view text) {
  Parameter parameter;
  parameter.text = text;
  const size_t equals = FindOutside(text, '=');
  const std::string_view declared = Trimmed(text.substr(0, equals));
  const size_t blank = FindOutside(declared, ' ');
  if (blank != text.npos) parameter.name = Trimmed(declared.substr(blank));
  std::string& type = parameter.type = declared.substr(0, blank);
  parameter.is_written = type.find('!') != type.npos;
  type.erase(std::remove(type.begin(), type.end(), '!'), type.end());
  if (const size_t open = type.find('('); parameter.holds_tensors() && open != type.npos)
    type.erase(open, type.rfind(')') + 1 - open);
  if (type.rfind("Sym", 0) == 0) type.replace(0, 4, 1, static_cast<char>(type[3] - 'A' + 'a'));
  int length = 0;
  if (const size_t open = type.find('['); open != type.npos) {
    length = std::atoi(type.c_str() + open + 1);
    type.erase(open + 1, type.find(']') - open - 1);
  }
  if (equals != text.npos)
    parameter.default_value = ReadLiteral(Trimmed(text.substr(equals + 1)), type);
  if (length > 0 && parameter.default_value && parameter.default_value->isScalar())
    parameter.default_value = IValue(IValues(length, *parameter.default_value));
  return parameter;
}

void ReadResults(std::string_view text, Function* function) {
  TORCH_CHECK(!text.empty(), "a schema must have the form name(parameters) -> results");
  function->results_text = text;
  function->has_signature = true;
  const bool is_tuple = text.front() == '(' && text.back() == ')';
  for (const std::string_view item : is_tuple ? Items(text) : std::vector{text})
    function->results.push_back(ReadParameter(item));
}

}  // namespace

void ReadSchema(std::string_view text, Function* function) {
  const size_t arrow = text.rfind("->");
  const std::string_view list = Trimmed(text.substr(0, arrow));
  TORCH_CHECK(arrow != text.npos && list.back() == ')',
              "a schema must have the form name(parameters) -> results");
  bool is_keyword_only = false;
  for (const std::string_view item : Items(list)) {
    is_keyword_only |= item == "*";
    if (item == "*") continue;
    function->parameters.push_back(ReadParameter(item));
    function->parameters.back().is_keyword_only = is_keyword_only;
    TORCH_CHECK(!function->parameters.back().name.empty(), "the parameter '", item,
                "' has no name");
  }
  ReadResults(Trimmed(text.substr(arrow + 2)), function);
}

void ReadSignature(const Boxed& kernel, Function* function) {
  TORCH_CHECK(kernel.result != nullptr, "a boxed kernel needs a schema");
  for (const auto type_of : kernel.parameters) {
    Parameter& parameter = function->parameters.emplace_back();
    parameter.name = at::str("_", function->parameters.size() - 1);
    parameter.type = type_of() == "Tensor!" ? "Tensor" : type_of();
    parameter.text = parameter.type + " " + parameter.name;
  }
  ReadResults(kernel.result(), function);
}

void GuessWrites(Function* function) {
  std::vector<Parameter>& parameters = function->parameters;
  if (std::any_of(parameters.begin(), parameters.end(), std::mem_fn(&Parameter::is_written)))
    return;
  for (size_t i = 0; i < parameters.size(); ++i) {
    bool is_written = function->results.empty();
    for (const auto& [key, kernel] : function->kernels)
      is_written |= i < kernel.parameters.size() && kernel.parameters[i]() == "Tensor!";
    parameters[i].is_written = is_written && parameters[i].holds_tensors();
    // Many functions that have results take a `Tensor&` and only read it, so the schema marks the
    // write only for a function that has no results.
    if (parameters[i].is_written && function->results.empty() &&
        parameters[i].text[kTensor.size()] != '(')
      parameters[i].text.insert(kTensor.size(), at::str("(written", i, "!)"));
  }
}

std::string Function::Schema() const {
  std::string list;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const bool starts_keywords =
        parameters[i].is_keyword_only && (i == 0 || !parameters[i - 1].is_keyword_only);
    list += at::str(i == 0 ? "" : ", ", starts_keywords ? "*, " : "", parameters[i].text);
  }
  return at::str(name, "(", list, ") -> ", results_text);
}

}  // namespace opforge::aten
