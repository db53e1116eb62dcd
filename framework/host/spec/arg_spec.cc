#include "framework/host/spec/arg_spec.h"

#include <string_view>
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

// A list argument is not empty, unless its attr says that it may be.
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

}  // namespace

void ReadArgSpec(Scanner& scanner, bool is_output, OpDef* op, ArgDef* arg) {
  Word word = ReadWord(scanner);
  arg->is_ref = word.text == "Ref" && scanner.Accept("(");
  if (arg->is_ref) word = ReadWord(scanner);
  if (scanner.Accept("*")) {
    arg->length_attr = ResolveLength(scanner, word, op);
    word = ReadWord(scanner);
  }
  ResolveType(scanner, word, op, arg);
  if (scanner.Accept("[")) ReadDims(scanner, is_output, op, arg);
  if (arg->is_ref) scanner.Expect(")");

  // What a handle refers to can change between two calls with the same inputs.
  if (arg->type == DT_RESOURCE) op->is_stateful = true;
  for (int index : {arg->type_attr, arg->type_list_attr, arg->length_attr}) {
    if (index >= 0 && !is_output) op->attrs[index].inferred = true;
  }
}

}  // namespace opforge::host
