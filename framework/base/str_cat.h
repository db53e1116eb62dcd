// StrCat: text from values of any printable type, without the cost of including <sstream>.

#ifndef OPFORGE_BASE_STR_CAT_H_
#define OPFORGE_BASE_STR_CAT_H_

#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

#include "opforge/base/macros.h"

namespace opforge {
namespace detail {

// Prints a type that StrCat has no rule for. By default it calls the value's DebugString().
template <typename T, typename = void>
struct Printer {
  static std::string Print(const T& value) { return value.DebugString(); }
};

OPFORGE_COLD inline void AppendText(std::string* out, std::string_view text) {
  out->append(text.data(), text.size());
}

template <typename Number>
OPFORGE_COLD void AppendNumber(std::string* out, const char* format, Number number) {
  char digits[32];
  AppendText(out, std::string_view(digits, std::snprintf(digits, sizeof(digits), format, number)));
}

template <typename T>
void Append(std::string* out, const T& value) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    AppendText(out, value);
  } else if constexpr (std::is_same_v<T, char>) {
    AppendText(out, std::string_view(&value, 1));
  } else if constexpr (std::is_floating_point_v<T>) {
    AppendNumber(out, "%g", static_cast<double>(value));
  } else if constexpr (std::is_unsigned_v<T>) {
    AppendNumber(out, "%llu", static_cast<unsigned long long>(value));
  } else if constexpr (std::is_integral_v<T>) {
    AppendNumber(out, "%lld", static_cast<long long>(value));
  } else {
    AppendText(out, Printer<T>::Print(value));
  }
}

template <typename T>
struct Printer<T, std::enable_if_t<std::is_enum_v<T>>> {
  static std::string Print(T value) {
    std::string text;
    Append(&text, static_cast<long long>(value));
    return text;
  }
};

}  // namespace detail

// Appends each argument to `out`. An argument is text, a character, a number, a DataType, or
// anything that has a DebugString(), such as a shape.
template <typename... Args>
void StrAppend([[maybe_unused]] std::string* out, const Args&... args) {
  (detail::Append(out, args), ...);
}

// Returns the arguments as one string, each printed as StrAppend prints it.
template <typename... Args>
std::string StrCat(const Args&... args) {
  std::string text;
  ::opforge::StrAppend(&text, args...);
  return text;
}

// Returns `format(item)` for each item, with `separator` between the results.
template <typename Range, typename Format>
std::string StrJoin(const Range& items, std::string_view separator, Format format) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    ::opforge::StrAppend(&text, before, format(item));
    before = separator;
  }
  return text;
}

// Returns the items, each printed as StrAppend prints it, with `separator` between them.
template <typename Range>
std::string StrJoin(const Range& items, std::string_view separator) {
  return ::opforge::StrJoin(
      items, separator, [](const auto& item) -> const auto& { return item; });
}

}  // namespace opforge

#endif  // OPFORGE_BASE_STR_CAT_H_
