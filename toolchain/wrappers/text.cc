#include "toolchain/wrappers/text.h"

#include <algorithm>
#include <cstdio>

namespace opforge::toolchain {
namespace {

// The length of the character that `text` starts with, or 0 if that is not fit to print.
size_t PrintableLength(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return (first >= ' ' && first != 0x7f) || first == '\n' || first == '\t';
  const size_t length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
  if (first < 0xc0 || length == 0 || length > text.size()) return 0;
  char32_t c = first & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    c = c << 6 | (next & 0x3f);
  }
  const char32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool valid = c >= least && c <= 0x10ffff && (c < 0xd800 || c > 0xdfff);
  const bool steers = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
  return valid && !steers ? length : 0;
}

std::string Escape(const char* format, char c) {
  char escape[8];
  std::snprintf(escape, sizeof escape, format, static_cast<unsigned char>(c));
  return escape;
}

}  // namespace

std::vector<std::string_view> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (size_t begin = 0; !text.empty() && begin <= text.size();) {
    parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
    begin += parts.back().size() + separator.size();
  }
  return parts;
}

std::vector<std::string_view> TrimmedLines(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, "\n");
  for (std::string_view& line : lines) line = line.substr(0, line.find_last_not_of(" \t") + 1);
  return lines;
}

std::string Printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    result += length > 0 ? std::string(text.substr(0, length)) : Escape("\\x%02x", text[0]);
    text.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

std::string CStringLiteral(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) result += '\\';
    result += c >= ' ' && c <= '~' ? std::string(1, c) : Escape("\\%03o", c);
  }
  return result + '"';
}

std::string_view TypeOf(std::string_view spec) {
  spec.remove_prefix(spec.find(':') + 1);
  return spec.substr(std::min(spec.find_first_not_of(' '), spec.size()));
}

}  // namespace opforge::toolchain
