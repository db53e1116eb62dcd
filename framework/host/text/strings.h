// Abseil's string functions for std::string_view. Debian's absl::string_view is a class of its own,
// and does not convert to or from std::string_view.

#ifndef OPFORGE_FRAMEWORK_HOST_TEXT_STRINGS_H_
#define OPFORGE_FRAMEWORK_HOST_TEXT_STRINGS_H_

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/string_view.h>

#include <charconv>
#include <string_view>
#include <vector>

namespace opforge {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

inline bool StartsWith(std::string_view text, std::string_view start) {
  return absl::StartsWith(ToAbsl(text), ToAbsl(start));
}

// Returns the parts between the separators. Empty text has no parts.
inline std::vector<std::string_view> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  if (text.empty()) return parts;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(text), ToAbsl(separator)))
    parts.push_back(FromAbsl(part));
  return parts;
}

// Returns whether all of `text` is a decimal number that fits the type. Unlike absl::SimpleAtoi,
// this refuses blanks and a plus sign.
template <typename Number>
bool ParseNumber(std::string_view text, Number* number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace opforge

#endif  // OPFORGE_FRAMEWORK_HOST_TEXT_STRINGS_H_
