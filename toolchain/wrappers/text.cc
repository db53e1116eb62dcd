#include "toolchain/wrappers/text.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "framework/host/text/strings.h"
#include "opforge/base/utf8.h"

namespace opforge::toolchain {
namespace {

bool IsPrintable(char32_t c) {
  const bool is_control = c < ' ' || (c >= 0x7f && c < 0xa0);
  const bool steers = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
  return c == '\n' || c == '\t' || !(is_control || steers);
}

}  // namespace

std::vector<std::string_view> TrimmedLines(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, "\n");
  for (std::string_view& line : lines) line = line.substr(0, line.find_last_not_of(" \t") + 1);
  return lines;
}

std::string Printable(std::string_view text) { return detail::EscapeBytes(text, IsPrintable); }

std::string CStringLiteral(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c == '?' && result.back() == '?')) result += '\\';
    detail::AppendNumber(&result, absl::ascii_isprint(c) ? "%c" : "\\%03o", c & 0xff);
  }
  return result + '"';
}

std::string_view TypeOf(std::string_view spec) {
  spec.remove_prefix(spec.find(':') + 1);
  return spec.substr(std::min(spec.find_first_not_of(' '), spec.size()));
}

}  // namespace opforge::toolchain
