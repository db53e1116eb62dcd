#include "framework/host/spec/attr_spec.h"

#include <algorithm>
#include <string>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/spec/suggest.h"
#include "framework/host/spec/tensor_literal.h"
#include "framework/host/spec/type_names.h"
#include "opforge/base/attr_kind.h"

namespace opforge::host {
namespace {

template <typename T>
void AddOnce(const T& value, std::vector<T>* values) {
  if (std::find(values->begin(), values->end(), value) == values->end()) values->push_back(value);
}

void ReadAllowedType(Scanner& scanner, std::vector<DataType>* types) {
  const size_t position = scanner.Position();
  const std::string_view word = scanner.Name("a type");
  std::vector<DataType> named = TypeFamilyNamed(word);
  if (named.empty()) named = {TypeNamed(word)};
  if (named[0] == DT_INVALID) {
    FailUnknownType(scanner, position, word, "a type", {"numbertype", "realnumbertype"});
  }
  for (DataType type : named) AddOnce(type, types);
}

// Reads what follows the brace of "{float, double}" or "{'same', 'valid'}".
AttrValue ReadAllowedSet(Scanner& scanner) {
  if (scanner.Peek() == '}') scanner.Expected("at least one type or string");
  if (scanner.Peek() == '\'' || scanner.Peek() == '"') {
    std::vector<std::string> strings;
    scanner.List("}", [&] { AddOnce(scanner.String(), &strings); });
    return strings;
  }
  std::vector<DataType> types;
  scanner.List("}", [&] { ReadAllowedType(scanner, &types); });
  return types;
}

void ReadKind(Scanner& scanner, AttrDef* attr) {
  if (scanner.Accept("{")) {
    attr->allowed = ReadAllowedSet(scanner);
    attr->kind = attr->allowed.kind();
    return;
  }
  const size_t position = scanner.Position();
  const std::string_view word = scanner.Name("a kind of attr, such as int or type");
  if (word == "list") {
    if (attr->is_list) scanner.Fail(position, "a list cannot hold lists.");
    attr->is_list = true;
    scanner.Expect("(");
    ReadKind(scanner, attr);
    return scanner.Expect(")");
  }
  std::vector<std::string> kinds;
  for (attr->kind = OF_ATTR_INT; detail::IsAttrKind(attr->kind); ++attr->kind) {
    kinds.push_back(AttrKindName(attr->kind, false));
    if (word == kinds.back()) return;
  }
  if (const std::vector<DataType> family = TypeFamilyNamed(word); !family.empty()) {
    attr->kind = OF_ATTR_TYPE;
    attr->allowed = family;
    return;
  }
  FailIfUnsupported(scanner, position, word);
  kinds.insert(kinds.end(), {"list", "numbertype", "realnumbertype"});
  const DataType type = TypeNamed(word);
  const std::string_view meant = DataTypeIsInteger(type)    ? "int64"
                                 : type == DT_DOUBLE        ? "doubles"
                                 : DataTypeIsFloating(type) ? "float64"
                                                            : word;
  scanner.Fail(position, "'", word, "' is not a kind of attr (", StrJoin(kinds, ", "), ").",
               Suggest(meant, {kinds.begin(), kinds.end()}));
}

template <typename Read>
AttrValue ReadOneOrList(Scanner& scanner, bool is_list, Read read) {
  if (!is_list) return read(scanner);
  std::vector<decltype(read(scanner))> values;
  scanner.Expect("[");
  scanner.List("]", [&] { values.push_back(read(scanner)); });
  return values;
}

AttrValue ReadValue(Scanner& scanner, int32_t kind, bool is_list) {
  switch (detail::ToAttrKind(kind)) {
    case OF_ATTR_INT:
      return ReadOneOrList(scanner, is_list, [](Scanner& s) { return s.Integer(); });
    case OF_ATTR_FLOAT:
      return ReadOneOrList(scanner, is_list, [](Scanner& s) { return s.Float(); });
    case OF_ATTR_DOUBLE:
      return ReadOneOrList(scanner, is_list, [](Scanner& s) { return s.Double(); });
    case OF_ATTR_BOOL:
      return ReadOneOrList(scanner, is_list, [](Scanner& s) { return s.Bool(); });
    case OF_ATTR_STRING:
      return ReadOneOrList(scanner, is_list, [](Scanner& s) { return s.String(); });
    case OF_ATTR_TYPE:
      return ReadOneOrList(scanner, is_list, ReadTypeConstant);
    case OF_ATTR_SHAPE:
      return ReadOneOrList(scanner, is_list, ReadShape);
    case OF_ATTR_TENSOR:
      return ReadOneOrList(scanner, is_list, ReadTensor);
  }
  __builtin_unreachable();
}

}  // namespace

void ReadAttrSpec(Scanner& scanner, AttrDef* attr) {
  ReadKind(scanner, attr);
  if (const size_t position = scanner.Position(); scanner.Accept(">=")) {
    if (attr->kind != OF_ATTR_INT && !attr->is_list) {
      scanner.Fail(position, "only an int or the length of a list can have a minimum.");
    }
    const size_t number = scanner.Position();
    attr->minimum = scanner.Integer();
    if (attr->is_list && *attr->minimum < 0) {
      scanner.Fail(number, "this is the minimum length of the list, and cannot be negative.");
    }
  }
  if (scanner.Accept("=")) {
    const size_t position = scanner.Position();
    attr->default_value = ReadValue(scanner, attr->kind, attr->is_list);
    const Status status = ConformAttr(*attr, &attr->default_value);
    if (!status.ok()) scanner.Fail(position, "the default is refused. ", status.message());
  }
}

}  // namespace opforge::host
