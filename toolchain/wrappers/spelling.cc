#include "toolchain/wrappers/spelling.h"

#include <algorithm>

namespace opforge::toolchain {
namespace {

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordCharacter(char c) { return IsUpper(c) || IsLower(c) || IsDigit(c) || c == '_'; }
char ToUpper(char c) { return IsLower(c) ? static_cast<char>(c - 'a' + 'A') : c; }
char ToLower(char c) { return IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

// A capital starts a word if a small letter stands on either side of it.
bool StartsLaterWord(std::string_view name, size_t i) {
  return i > 0 && IsUpper(name[i]) &&
         (IsLower(name[i - 1]) || (i + 1 < name.size() && IsLower(name[i + 1])));
}

}  // namespace

std::string SnakeCase(std::string_view name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    if (StartsLaterWord(name, i) && name[i - 1] != '>') result += '_';
    result += name[i] == '>' ? '_' : ToLower(name[i]);
  }
  return result;
}

std::string UpperCamelCase(std::string_view name) {
  std::string result;
  bool starts_word = true;
  for (const char c : name) {
    const bool separates = c == '>' || c == '_';
    if (!separates) result += starts_word ? ToUpper(c) : c;
    starts_word = separates;
  }
  return result;
}

std::string LowerCamelCase(std::string_view name) {
  std::string result = UpperCamelCase(name);
  size_t end = 0;
  while (end < result.size() && !StartsLaterWord(result, end)) ++end;
  std::transform(result.data(), result.data() + end, result.data(), ToLower);
  return result;
}

std::string MacroCase(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const char next = IsWordCharacter(c) ? ToUpper(c) : '_';
    if (next != '_' || (!result.empty() && result.back() != '_')) result += next;
  }
  return result;
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !IsDigit(text[0]) &&
         std::all_of(text.begin(), text.end(), IsWordCharacter);
}

}  // namespace opforge::toolchain
