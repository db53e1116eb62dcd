#include "bridges/tensorflow/definition.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "opforge/base/attr_kind.h"
#include "opforge/base/str_cat.h"
#include "opforge/base/tensor_shape.h"

namespace opforge::bridges::tf {
namespace {

// Names are ASCII, and must come out the same in every locale.
std::string ShiftLetters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

// Whether some version of TensorFlow may read the name as a type's, as it does "int4" or
// "half_ref".
bool LooksLikeType(std::string_view name) {
  const auto is_one_of = [](std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
  };
  const std::string_view letters = name.substr(0, name.find_first_of("0123456789"));
  if (name.size() > 4 && name.substr(name.size() - 4) == "_ref") return true;
  if (letters == name)
    return is_one_of(name, {"bool", "double", "float", "half", "resource", "string", "variant"});
  return is_one_of(letters, {"bfloat", "complex", "float", "int", "qint", "quint", "uint"});
}

std::string Claim(std::string name, std::set<std::string>* taken) {
  while (!taken->insert(name).second) name += '_';
  return name;
}

std::string ShapeText(const PartialTensorShape& shape) {
  if (shape.unknown_rank()) return "{ unknown_rank: true }";
  std::string text = "{";
  for (int64_t size : shape.dim_sizes()) StrAppend(&text, " dim { size: ", size, " }");
  return text + " }";
}

template <typename T, typename... Format>
std::string NumberText(T number, Format... format) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof(text), number, format...).ptr};
}

// Returns one element of an attr value in protobuf's text format.
std::string ElementText(const OF_AttrValue& value, int64_t index) {
  const auto element = [&](auto zero) {
    return static_cast<const decltype(zero)*>(value.values)[index];
  };
  switch (detail::ToAttrKind(value.kind)) {
    case OF_ATTR_INT:
      return NumberText(element(int64_t{}));
    case OF_ATTR_FLOAT:
      return NumberText(element(float{}));
    case OF_ATTR_DOUBLE:
      return StrCat("'", NumberText(element(double{})), "'");
    case OF_ATTR_BOOL:
      return element(uint8_t{}) != 0 ? "true" : "false";
    case OF_ATTR_TYPE:
      return "DT_" + ShiftLetters(OF_DataTypeName(element(int32_t{})), 'a', 'A');
    case OF_ATTR_SHAPE:
      return ShapeText(PartialTensorShape::FromAbi(element(OF_Shape{})));
    case OF_ATTR_TENSOR:
      break;
    case OF_ATTR_STRING:
      std::string text = "'";
      for (const char c : View(element(OF_String{})))
        detail::AppendNumber(&text, "\\%03o", static_cast<uint8_t>(c));
      return text + "'";
  }
  Refuse("a tensor cannot be a default in TensorFlow");
}

bool SizesAList(const Op& op, int32_t attr) {
  const auto is_sized = [&](const OF_ArgInfo* argument) { return ListAttr(*argument) == attr; };
  return std::any_of(op.inputs().begin(), op.inputs().end(), is_sized) ||
         std::any_of(op.outputs().begin(), op.outputs().end(), is_sized);
}

// Returns the part of an attr's spec after the name. Defaults are kept, so that a saved graph still
// loads when its op has since gained an attr.
std::string AttrText(const Op& op, int32_t index) {
  const OF_AttrInfo& attr = *op.attrs()[index];
  // TensorFlow has no double attrs, and cannot give a tensor to an eager op. So a double is passed
  // as a string.
  const int32_t kind = attr.kind == OF_ATTR_DOUBLE ? OF_ATTR_STRING : attr.kind;
  std::string text = detail::AttrKindName(kind, attr.is_list != 0);
  if (SizesAList(op, index)) text += " >= 0";  // TensorFlow would otherwise assume 1.
  if (attr.default_value == nullptr || attr.kind == OF_ATTR_TENSOR) return text;
  std::string elements;
  for (int64_t i = 0; i < attr.default_value->count; ++i)
    StrAppend(&elements, i == 0 ? "" : ", ", ElementText(*attr.default_value, i));
  return attr.is_list != 0 ? StrCat(text, " = [", elements, "]") : StrCat(text, " = ", elements);
}

std::string ArgumentText(const OF_ArgInfo& argument, const std::vector<std::string>& attr_names) {
  const int32_t type_attr = std::max(argument.type_attr, argument.type_list_attr);
  const std::string type = type_attr < 0 ? OF_DataTypeName(argument.dtype) : attr_names[type_attr];
  return argument.length_attr < 0 ? type : StrCat(attr_names[argument.length_attr], " * ", type);
}

// TensorFlow needs each part of a namespaced name to start with a capital, and a library's prefix
// may not have one.
std::string NameOf(const Op& op) {
  std::string name = "OpForge>";
  for (const char c : op.name()) {
    if (name.back() == '>' && (c < 'A' || c > 'Z')) name += 'X';
    name += c;
  }
  return name;
}

// FNV-1a: saved graphs hold the result, so it must be the same in every release.
std::string Digest(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return NumberText(hash, 16);
}

}  // namespace

Definition::Definition(const Op& defined)
    : op(defined),
      name(NameOf(op)),
      is_stateful(op.info().is_stateful != 0 || op.outputs().empty()) {
  std::set<std::string> taken;
  for (const OF_AttrInfo* attr : op.attrs()) {
    const std::string_view own = View(attr->name);
    attr_names.push_back(Claim(StrCat(LooksLikeType(own) ? "attr_" : "", own), &taken));
    attrs.push_back(StrCat(attr_names.back(), ": ", AttrText(op, attrs.size())));
  }
  const auto as_optional = [&](std::string_view input) {
    const auto [length, is_new] = length_names.try_emplace(std::string(input));
    if (is_new) {
      length->second = Claim(StrCat("num_", input), &taken);
      attrs.push_back(StrCat(length->second, ": int >= 0 = 0"));
    }
    return StrCat(length->second, " * ");
  };
  const auto spell = [&](const OF_ArgInfo* argument) {
    const std::string length = argument->is_optional != 0 ? as_optional(View(argument->name)) : "";
    return StrCat(Claim(ShiftLetters(View(argument->name), 'A', 'a'), &taken), ": ", length,
                  ArgumentText(*argument, attr_names));
  };
  for (const OF_ArgInfo* input : op.inputs()) inputs.push_back(spell(input));
  if (op.info().is_random != 0) {
    const std::string length = as_optional(kSeed);
    inputs.push_back(StrCat(Claim(kSeed, &taken), ": ", length, "int32"));
  }
  for (const OF_ArgInfo* output : op.outputs()) outputs.push_back(spell(output));
  unique_name =
      StrCat(name, "_",
             Digest(StrCat(op.name(), "(", StrJoin(inputs, ";"), ")(", StrJoin(outputs, ";"), ")(",
                           StrJoin(attrs, ";"), ")", is_stateful ? "stateful" : "")));
}

}  // namespace opforge::bridges::tf
