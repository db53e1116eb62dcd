// The words for element types in specs.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_TYPE_NAMES_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_TYPE_NAMES_H_

#include <string_view>
#include <vector>

#include "framework/host/spec/scanner.h"
#include "opforge/base/foreign_types.h"

namespace opforge::host {

using detail::TypeNamed;

// The types that a word such as "numbertype" stands for; none if it is no such word.
std::vector<DataType> TypeFamilyNamed(std::string_view word);

// Fails if `word`, read at `position`, is TensorFlow's name for something that OpForge lacks.
void FailIfUnsupported(const Scanner& scanner, size_t position, std::string_view word);

// Fails for a `word`, read at `position`, that names no type. `expected` says what is allowed
// there, and `other_words` are suggested along with the types.
[[noreturn]] void FailUnknownType(const Scanner& scanner, size_t position, std::string_view word,
                                  std::string_view expected,
                                  std::vector<std::string_view> other_words);

// Reads a type as a value, as in "DT_FLOAT".
DataType ReadTypeConstant(Scanner& scanner);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_TYPE_NAMES_H_
