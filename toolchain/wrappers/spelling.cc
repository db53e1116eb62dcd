#include "toolchain/wrappers/spelling.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace opforge::toolchain {
namespace {

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// A capital starts a word if a small letter stands on either side of it.
bool StartsLaterWord(std::string_view name, size_t i) {
  return i > 0 && absl::ascii_isupper(name[i]) &&
         (absl::ascii_islower(name[i - 1]) ||
          (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
}

}  // namespace

std::string SnakeCase(std::string_view name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    if (StartsLaterWord(name, i) && name[i - 1] != '>') result += '_';
    result += name[i] == '>' ? '_' : absl::ascii_tolower(name[i]);
  }
  return result;
}

std::string UpperCamelCase(std::string_view name) {
  std::string result;
  bool starts_word = true;
  for (const char c : name) {
    const bool separates = c == '>' || c == '_';
    if (!separates) result += starts_word ? absl::ascii_toupper(c) : c;
    starts_word = separates;
  }
  return result;
}

std::string LowerCamelCase(std::string_view name) {
  std::string result = UpperCamelCase(name);
  size_t end = 0;
  while (end < result.size() && !StartsLaterWord(result, end)) ++end;
  std::transform(result.data(), result.data() + end, result.data(), absl::ascii_tolower);
  return result;
}

std::string MacroCase(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const char next = IsWordCharacter(c) ? absl::ascii_toupper(c) : '_';
    if (next != '_' || (!result.empty() && result.back() != '_')) result += next;
  }
  return result;
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::all_of(text.begin(), text.end(), IsWordCharacter);
}

}  // namespace opforge::toolchain
