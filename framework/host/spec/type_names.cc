#include "framework/host/spec/type_names.h"

#include <absl/strings/ascii.h>

#include <string>

#include "framework/host/spec/suggest.h"
#include "framework/host/text/strings.h"

namespace opforge::host {
namespace {

// Words that TensorFlow's specs may have.
constexpr std::string_view kUnsupported[] = {"variant", "func",   "quantizedtype", "qint8",
                                             "quint8",  "qint16", "quint16",       "qint32",
                                             "int2",    "uint2",  "int4",          "uint4"};

// As in "DT_FLOAT" for "float".
std::string ConstantFor(std::string_view word) {
  return "DT_" + absl::AsciiStrToUpper(ToAbsl(word));
}

}  // namespace

std::vector<DataType> TypeFamilyNamed(std::string_view word) {
  const bool with_complex = word == "numbertype" || word == "numerictype";
  if (!with_complex && word != "realnumbertype" && word != "realnumerictype") return {};
  std::vector<DataType> family;
  for (DataType type : detail::kAllDataTypes) {
    // An op that was written before a type existed has no kernel for it.
    if (detail::LevelOf(type) > 1) continue;
    if (DataTypeIsFloating(type) || DataTypeIsInteger(type) ||
        (with_complex && DataTypeIsComplex(type))) {
      family.push_back(type);
    }
  }
  return family;
}

void FailIfUnsupported(const Scanner& scanner, size_t position, std::string_view word) {
  bool unsupported = StartsWith(word, "float8_") || StartsWith(word, "DT_FLOAT8_");
  for (std::string_view name : kUnsupported) {
    unsupported |= word == name || word == ConstantFor(name);
  }
  if (unsupported) {
    scanner.Fail(position, "'", word, "' is not supported: OpForge has no variants, function ",
                 "attrs, quantized types, integers narrower than int8, or other 8-bit floats than "
                 "float8_e4m3fn and float8_e5m2.");
  }
}

void FailUnknownType(const Scanner& scanner, size_t position, std::string_view word,
                     std::string_view expected, std::vector<std::string_view> other_words) {
  FailIfUnsupported(scanner, position, word);
  std::string hint;
  for (DataType type : detail::kAllDataTypes) {
    const std::string_view name = detail::RowOf(type).name;
    if (word == ConstantFor(name)) hint = StrCat(" Did you mean '", name, "'?");
    other_words.push_back(name);
  }
  if (word == "int") hint = " Did you mean 'int32' or 'int64'?";
  scanner.Fail(position, "'", word, "' is not ", expected, ".",
               hint.empty() ? Suggest(word, other_words) : hint);
}

DataType ReadTypeConstant(Scanner& scanner) {
  const size_t position = scanner.Position();
  const std::string_view word = scanner.Name("a type such as DT_FLOAT");
  std::vector<std::string> constants;
  for (DataType type : detail::kAllDataTypes) {
    constants.push_back(ConstantFor(DataTypeString(type)));
    if (word == constants.back()) return type;
  }
  FailIfUnsupported(scanner, position, word);
  const DataType bare = TypeNamed(word);
  scanner.Fail(position, "'", word, "' is not a type such as DT_FLOAT.",
               bare != DT_INVALID
                   ? StrCat(" Did you mean '", ConstantFor(DataTypeString(bare)), "'?")
                   : Suggest(word, {constants.begin(), constants.end()}));
}

}  // namespace opforge::host
