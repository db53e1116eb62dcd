#include "bridges/onnxruntime/near_spellings.h"

#include <utility>

#include "opforge/base/str_cat.h"

namespace opforge::bridges::ort {
namespace {

char Upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::vector<std::string> OtherStyles(std::string_view name) {
  std::string upper, lower, camel, joined, snake;
  char previous = 0;
  for (const char c : name) {
    upper += Upper(c);
    lower += Lower(c);
    if (c != '_') camel += previous == '_' ? Upper(c) : c;
    if (c != '_') joined += Lower(c);
    if (c != Lower(c) && previous != Upper(previous)) snake += '_';
    snake += Lower(c);
    previous = c;
  }
  std::string pascal = camel;
  pascal[0] = Upper(pascal[0]);
  return {upper, lower, camel, pascal, joined, snake};
}

}  // namespace

std::vector<std::string> NearSpellings(std::string_view name) {
  std::vector<std::string> spellings = OtherStyles(name);
  for (size_t at = 0; at <= name.size(); ++at) {
    const std::string_view before = name.substr(0, at), rest = name.substr(at);
    for (const char c : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789_- ")) {
      const std::string_view typed(&c, 1);
      spellings.push_back(StrCat(before, typed, rest));
      if (!rest.empty()) spellings.push_back(StrCat(before, typed, rest.substr(1)));
    }
    if (rest.empty()) continue;
    spellings.push_back(StrCat(before, rest.substr(1)));
    spellings.emplace_back(name)[at] = Upper(name[at]);
    if (rest.size() == 1) continue;
    std::string& swapped = spellings.emplace_back(name);
    std::swap(swapped[at], swapped[at + 1]);
  }
  return spellings;
}

}  // namespace opforge::bridges::ort
