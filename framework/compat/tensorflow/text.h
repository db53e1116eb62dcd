// The string functions that TensorFlow and Abseil share, under one set of names.

#ifndef OPFORGE_COMPAT_TEXT_H_
#define OPFORGE_COMPAT_TEXT_H_

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/base/str_cat.h"

namespace opforge {
namespace compat {

template <typename T, typename = void>
inline constexpr bool kHasDebugString = false;
template <typename T>
inline constexpr bool
    kHasDebugString<T, std::void_t<decltype(std::declval<const T&>().DebugString())>> = true;

// Takes an optional `format(std::string* out, item)`, which appends.
template <typename Range, typename Format>
std::string Join(const Range& items, std::string_view separator, Format format) {
  return ::opforge::StrJoin(items, separator, [&](const auto& item) {
    std::string text;
    format(&text, item);
    return text;
  });
}
template <typename Range>
std::string Join(const Range& items, std::string_view separator) {
  return ::opforge::StrJoin(items, separator);
}

inline bool StartsWith(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}
inline bool EndsWith(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
template <typename Part>
bool StrContains(std::string_view text, const Part& part) {
  return text.find(part) != text.npos;
}

// ConsumePrefix and ConsumeSuffix remove the part if it is there, and return whether it was.
inline bool ConsumePrefix(std::string_view* text, std::string_view start) {
  return compat::StartsWith(*text, start) && (text->remove_prefix(start.size()), true);
}
inline bool ConsumeSuffix(std::string_view* text, std::string_view end) {
  return compat::EndsWith(*text, end) && (text->remove_suffix(end.size()), true);
}
inline std::string_view StripPrefix(std::string_view text, std::string_view start) {
  return ConsumePrefix(&text, start), text;
}
inline std::string_view StripSuffix(std::string_view text, std::string_view end) {
  return ConsumeSuffix(&text, end), text;
}

inline constexpr char kWhitespace[] = " \t\n\v\f\r";

inline std::string_view StripLeadingAsciiWhitespace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kWhitespace), text.size()));
}
inline std::string_view StripTrailingAsciiWhitespace(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kWhitespace) + 1);
}
inline std::string_view StripAsciiWhitespace(std::string_view text) {
  return StripLeadingAsciiWhitespace(StripTrailingAsciiWhitespace(text));
}

inline std::string ShiftLetters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}
inline std::string AsciiStrToLower(std::string_view text) { return ShiftLetters(text, 'A', 'a'); }
inline std::string AsciiStrToUpper(std::string_view text) { return ShiftLetters(text, 'a', 'A'); }

// Returns the text, escaped as in a C string literal.
inline std::string CEscape(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    if (const size_t i = std::string_view("\n\r\t\"'\\").find(c); i != text.npos) {
      escaped += {'\\', "nrt\"'\\"[i]};
    } else if (c < ' ' || c > '~') {
      detail::AppendNumber(&escaped, "\\%03o", c);
    } else {
      escaped += static_cast<char>(c);
    }
  }
  return escaped;
}

// Whether all of the text, but for whitespace around it, is a decimal number that fits.
template <typename Number>
bool ParseNumber(std::string_view text, Number* number) {
  text = StripAsciiWhitespace(text);
  if (ConsumePrefix(&text, "+") && compat::StartsWith(text, "-")) return false;
  if constexpr (std::is_integral_v<Number>) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *number);
    return error == std::errc() && end == text.data() + text.size();
  } else {
    const std::string terminated(text);
    char* end = nullptr;
    *number = std::is_same_v<Number, float> ? std::strtof(terminated.c_str(), &end)
                                            : std::strtod(terminated.c_str(), &end);
    return !text.empty() && end == terminated.c_str() + text.size();
  }
}

// Leaves `value` alone unless the text is a word for true or false.
inline bool ParseBool(std::string_view text, bool* value) {
  const std::string word = " " + AsciiStrToLower(text) + " ";
  const bool is_true = StrContains(" true t yes y 1 ", word);
  if (StrContains(text, ' ') || (!is_true && !StrContains(" false f no n 0 ", word))) return false;
  *value = is_true;
  return true;
}

enum PadSpec {
  kNoPad = 1,
  kZeroPad2,
  kZeroPad3,
  kZeroPad4,
  kZeroPad5,
  kZeroPad6,
  kZeroPad7,
  kZeroPad8,
  kZeroPad16 = 16
};

// An integer that StrCat prints in hexadecimal.
class Hex {
 public:
  template <typename Integer>
  explicit Hex(Integer value, PadSpec digits = kNoPad)
      : value_(static_cast<std::make_unsigned_t<Integer>>(value)), digits_(digits) {}

  std::string DebugString() const {
    char text[24];
    return std::string(text, std::snprintf(text, sizeof(text), "%0*llx", digits_, value_));
  }

 private:
  unsigned long long value_;
  int digits_;
};

}  // namespace compat

// StrCat, and so errors::InvalidArgument, also takes whatever can be written to a stream.
template <typename T>
struct detail::Printer<T, std::enable_if_t<!std::is_enum_v<T> && !compat::kHasDebugString<T>>> {
  static std::string Print(const T& value) {
    std::ostringstream text;
    text << value;
    return text.str();
  }
};

}  // namespace opforge

#endif  // OPFORGE_COMPAT_TEXT_H_
