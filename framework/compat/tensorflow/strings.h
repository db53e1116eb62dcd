// TensorFlow's namespaces strings and str_util.

#ifndef OPFORGE_COMPAT_STRINGS_H_
#define OPFORGE_COMPAT_STRINGS_H_

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/compat/split.h"
#include "opforge/compat/text.h"

namespace tensorflow {

using StringPiece = std::string_view;

namespace strings {

using ::opforge::StrAppend;
using ::opforge::StrCat;
using ::opforge::compat::Hex;
using ::opforge::compat::kZeroPad16;
using ::opforge::compat::kZeroPad2;
using ::opforge::compat::kZeroPad4;
using ::opforge::compat::kZeroPad8;

inline void Appendv(std::string* out, const char* format, va_list arguments) {
  char* text = nullptr;
  const int size = vasprintf(&text, format, arguments);
  if (size < 0) throw std::bad_alloc();
  out->append(text, size);
  std::free(text);
}

__attribute__((format(printf, 2, 3))) inline void Appendf(std::string* out, const char* format,
                                                          ...) {
  va_list arguments;
  va_start(arguments, format);
  Appendv(out, format, arguments);
  va_end(arguments);
}

__attribute__((format(printf, 1, 2))) inline std::string Printf(const char* format, ...) {
  std::string text;
  va_list arguments;
  va_start(arguments, format);
  Appendv(&text, format, arguments);
  va_end(arguments);
  return text;
}

#define OPFORGE_DEFINE_PARSER(name)                      \
  template <typename Number>                             \
  bool name(StringPiece text, Number* number) {          \
    return ::opforge::compat::ParseNumber(text, number); \
  }
OPFORGE_DEFINE_PARSER(safe_strto32)
OPFORGE_DEFINE_PARSER(safe_strto64)
OPFORGE_DEFINE_PARSER(safe_strtou32)
OPFORGE_DEFINE_PARSER(safe_strtou64)
OPFORGE_DEFINE_PARSER(safe_strtof)
OPFORGE_DEFINE_PARSER(safe_strtod)
OPFORGE_DEFINE_PARSER(SafeStringToNumeric)
#undef OPFORGE_DEFINE_PARSER

}  // namespace strings

namespace str_util {

using ::opforge::compat::AllowEmpty;
using ::opforge::compat::CEscape;
using ::opforge::compat::ConsumePrefix;
using ::opforge::compat::ConsumeSuffix;
using ::opforge::compat::EndsWith;
using ::opforge::compat::Join;
using ::opforge::compat::SkipEmpty;
using ::opforge::compat::SkipWhitespace;
using ::opforge::compat::StartsWith;
using ::opforge::compat::StrContains;
using ::opforge::compat::StripPrefix;
using ::opforge::compat::StripSuffix;

inline std::string Lowercase(StringPiece text) { return ::opforge::compat::AsciiStrToLower(text); }
inline std::string Uppercase(StringPiece text) { return ::opforge::compat::AsciiStrToUpper(text); }

// Splits at each of the characters in `delimiters`. Empty text has no pieces.
template <typename Delimiters, typename Keep = AllowEmpty>
std::vector<std::string> Split(StringPiece text, const Delimiters& delimiters, Keep keep = {}) {
  if (text.empty()) return {};
  const std::string characters = ::opforge::StrCat(delimiters);
  return ::opforge::compat::StrSplit(text, ::opforge::compat::ByAnyChar(characters), keep);
}

}  // namespace str_util
}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_STRINGS_H_
