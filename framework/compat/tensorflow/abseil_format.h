// absl::StrFormat and absl::Substitute.

#ifndef OPFORGE_COMPAT_ABSEIL_FORMAT_H_
#define OPFORGE_COMPAT_ABSEIL_FORMAT_H_

#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/compat/abseil.h"
#include "opforge/compat/strings.h"

namespace opforge::compat {

// Appends the text before the next conversion, and removes both from `format`. Returns the
// conversion, or "" if there is none. Its length modifier is dropped, because the argument's type
// gives the size.
inline std::string NextConversion(std::string* out, std::string_view* format) {
  while (!format->empty()) {
    if (ConsumePrefix(format, "%%")) {
      *out += '%';
    } else if (ConsumePrefix(format, "%")) {
      const size_t modifier = format->find_first_not_of("-+ #0123456789.");
      const size_t letter = format->find_first_not_of("hlLqjzt", modifier);
      if (letter == format->npos) break;
      const std::string conversion = StrCat('%', format->substr(0, modifier), (*format)[letter]);
      format->remove_prefix(letter + 1);
      return conversion;
    } else {
      *out += format->front();
      format->remove_prefix(1);
    }
  }
  return "";
}

template <typename T>
void AppendConverted(std::string* out, std::string conversion, const T& value) {
  if (conversion.empty() || conversion.back() == '*') {
    throw Error(errors::InvalidArgument("StrFormat has too many arguments, or a '*'"));
  }
  const char letter = conversion.back();
  conversion.pop_back();
  const auto print = [&](const std::string& ending, auto argument) {
    tensorflow::strings::Appendf(out, (conversion + ending).c_str(), argument);
  };
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    if (StrContains("aAeEfFgG", letter)) return print({letter}, static_cast<double>(value));
  }
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    using Unsigned =
        std::make_unsigned_t<decltype(+std::conditional_t<std::is_enum_v<T>, int, T>())>;
    const unsigned long long bits = static_cast<Unsigned>(value);
    if (letter == 'c') return print("c", static_cast<int>(value));
    if (StrContains("ouxX", letter)) return print({'l', 'l', letter}, bits);
    if (std::is_unsigned_v<T>) return print("llu", bits);
    print("lld", static_cast<long long>(value));
  } else if (conversion == "%") {
    StrAppend(out, value);
  } else {
    print("s", StrCat(value).c_str());
  }
}

}  // namespace opforge::compat

namespace absl {
inline namespace opforge_compat {

template <typename... Args>
std::string& StrAppendFormat(std::string* out, string_view format, const Args&... args) {
  using ::opforge::compat::NextConversion;
  (::opforge::compat::AppendConverted(out, NextConversion(out, &format), args), ...);
  if (NextConversion(out, &format).empty()) return *out;
  throw ::opforge::Error(InvalidArgumentError("StrFormat has too few arguments"));
}

template <typename... Args>
std::string StrFormat(string_view format, const Args&... args) {
  std::string text;
  absl::StrAppendFormat(&text, format, args...);
  return text;
}

// Replaces $0 to $9 with the arguments, and $$ with $.
template <typename... Args>
std::string Substitute(string_view format, const Args&... args) {
  const std::string values[] = {absl::StrCat(args)..., ""};
  std::string text;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '$' || i + 1 == format.size() || format[++i] == '$') {
      text += format[i];
    } else {
      ::opforge::detail::CheckIndex("Substitute's argument", format[i] - '0', sizeof...(args));
      text += values[format[i] - '0'];
    }
  }
  return text;
}

}  // namespace opforge_compat
}  // namespace absl

#endif  // OPFORGE_COMPAT_ABSEIL_FORMAT_H_
