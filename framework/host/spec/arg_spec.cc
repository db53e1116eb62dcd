#include "framework/host/spec/arg_spec.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/spec/dims_spec.h"
#include "framework/host/spec/suggest.h"
#include "framework/host/spec/type_names.h"

namespace opforge::host {
namespace {

struct Word {
  size_t position;
  std::string_view text;
};

Word ReadWord(Scanner& scanner) { return {scanner.Position(), scanner.Name("a type")}; }

std::vector<std::string_view> AttrNames(const OpDef& op, int32_t kind) {
  std::vector<std::string_view> names;
  for (const AttrDef& attr : op.attrs) {
    if (attr.kind == kind) names.push_back(attr.name);
  }
  return names;
}

// A list argument must not be empty, unless its length attr has a minimum of 0.
void UseAsLength(const Scanner& scanner, Word word, AttrDef* attr) {
  if (!attr->minimum) attr->minimum = 1;
  if (*attr->minimum < 0) {
    scanner.Fail(word.position, "'", word.text,
                 "' is a length, so its minimum cannot be negative.");
  }
  if (attr->default_value.kind() != 0 && !ConformAttr(*attr, &attr->default_value).ok()) {
    scanner.Fail(word.position, "the default of '", word.text,
                 "' makes this list empty. To allow that, give the attr the minimum '>= 0'.");
  }
}

int ResolveLength(const Scanner& scanner, Word word, OpDef* op) {
  const int index = op->FindAttr(word.text);
  if (index < 0 || op->attrs[index].kind != OF_ATTR_INT || op->attrs[index].is_list) {
    scanner.Fail(word.position, "'", word.text, "' stands before '*' as the length of a list, ",
                 "but the op has no int attr of that name.",
                 Suggest(word.text, AttrNames(*op, OF_ATTR_INT)));
  }
  UseAsLength(scanner, word, &op->attrs[index]);
  return index;
}

void ResolveType(const Scanner& scanner, Word word, OpDef* op, ArgDef* arg) {
  arg->type = TypeNamed(word.text);
  if (arg->type != DT_INVALID) return;
  const int index = op->FindAttr(word.text);
  if (index < 0 && word.text == "list") {
    scanner.Fail(word.position, "a list of tensors is written 'N * T', with an int attr N, or as ",
                 "the name of a list(type) attr.");
  }
  if (index < 0) {
    FailUnknownType(scanner, word.position, word.text, "a type or one of the op's type attrs",
                    AttrNames(*op, OF_ATTR_TYPE));
  }
  AttrDef& attr = op->attrs[index];
  if (attr.kind != OF_ATTR_TYPE || (attr.is_list && arg->length_attr >= 0)) {
    scanner.Fail(word.position, "a type is needed here, but the attr '", word.text, "' is of kind ",
                 AttrKindName(attr.kind, attr.is_list), ".");
  }
  if (attr.is_list) UseAsLength(scanner, word, &attr);
  (attr.is_list ? arg->type_list_attr : arg->type_attr) = index;
}

// Reads `optional`, `mutable` and `strided`, and returns the word after them. If no other word
// follows such a qualifier, it is the name of an attr.
Word ReadQualifiers(Scanner& scanner, bool is_output, ArgDef* arg) {
  const std::pair<std::string_view, bool*> qualifiers[] = {{"optional", &arg->is_optional},
                                                           {"mutable", &arg->is_mutable},
                                                           {"strided", &arg->is_strided}};
  const auto is_followed = [&] { return IsName(std::string(1, scanner.Peek())); };
  Word word = ReadWord(scanner);
  for (const auto& [name, flag] : qualifiers) {
    if (word.text != name || !is_followed()) continue;
    if (is_output) scanner.Fail(word.position, "only an input can be ", name, ".");
    *flag = true;
    word = ReadWord(scanner);
  }
  if (!is_followed()) return word;
  const std::vector<std::string_view> names = {"optional", "mutable", "strided"};
  if (std::count(names.begin(), names.end(), word.text) != 0)
    scanner.Fail(word.position,
                 "write these words once each, in the order: optional mutable strided.");
  if (const std::string hint = Suggest(word.text, names); !hint.empty())
    scanner.Fail(word.position, "'", word.text, "' cannot stand before a type.", hint);
  return word;
}

void CheckQualifiers(const Scanner& scanner, size_t position, const ArgDef& arg) {
  if (arg.is_ref && (arg.is_optional || arg.is_mutable || arg.is_strided))
    scanner.Fail(position, "a Ref cannot be optional, mutable or strided.");
  if (arg.is_optional && arg.is_list())
    scanner.Fail(position, "a list cannot be optional. Give its attr the minimum '>= 0' instead.");
  if (detail::IsText(arg.type) && (arg.is_mutable || arg.is_strided))
    scanner.Fail(position, "only a tensor of numbers can be mutable or strided.");
}

}  // namespace

void ReadArgSpec(Scanner& scanner, bool is_output, OpDef* op, ArgDef* arg) {
  const size_t start = scanner.Position();
  Word word = ReadQualifiers(scanner, is_output, arg);
  arg->is_ref = word.text == "Ref" && scanner.Accept("(");
  if (arg->is_ref) word = ReadWord(scanner);
  if (scanner.Accept("*")) {
    arg->length_attr = ResolveLength(scanner, word, op);
    word = ReadWord(scanner);
  }
  ResolveType(scanner, word, op, arg);
  if (scanner.Accept("[")) ReadDims(scanner, is_output, op, arg);
  if (arg->is_ref) scanner.Expect(")");
  CheckQualifiers(scanner, start, *arg);

  // The resource behind a handle can change between two calls with the same inputs.
  if (arg->type == DT_RESOURCE) op->is_stateful = true;
  for (int index : {arg->type_attr, arg->type_list_attr, arg->length_attr}) {
    if (index >= 0 && !is_output) op->attrs[index].inferred = true;
  }
}

}  // namespace opforge::host
