// UTF-8: telling characters from stray bytes, for text that may hold any bytes.

#ifndef OPFORGE_BASE_UTF8_H_
#define OPFORGE_BASE_UTF8_H_

#include <locale>
#include <string>
#include <string_view>

#include "opforge/base/str_cat.h"

namespace opforge::detail {

// Decodes the character that `text` starts with. Returns its size, or 0 if there is no valid one.
inline size_t DecodeUtf8(std::string_view text, char32_t* code) {
  using Decoder = std::codecvt<char32_t, char, std::mbstate_t>;
  std::mbstate_t state = {};
  const char* read = nullptr;
  char32_t* written = nullptr;
  std::use_facet<Decoder>(std::locale::classic())
      .in(state, text.data(), text.data() + text.size(), read, code, code + 1, written);
  // libstdc++ decodes surrogates, which UTF-8 forbids.
  return written == code || (*code >= 0xd800 && *code <= 0xdfff) ? 0 : read - text.data();
}

inline bool IsUtf8(std::string_view text) {
  char32_t code = 0;
  while (const size_t size = DecodeUtf8(text, &code)) text.remove_prefix(size);
  return text.empty();
}

// Returns `text` as valid UTF-8, with stray bytes escaped as in "\xff". The bytes of each character
// for which `is_kept` returns false are escaped too.
template <typename Predicate>
std::string EscapeBytes(std::string_view text, Predicate is_kept) {
  std::string escaped;
  while (!text.empty()) {
    char32_t code = 0;
    if (const size_t size = DecodeUtf8(text, &code); size != 0 && is_kept(code)) {
      escaped += text.substr(0, size);
      text.remove_prefix(size);
    } else {
      AppendNumber(&escaped, "\\x%02x", text[0] & 0xff);
      text.remove_prefix(1);
    }
  }
  return escaped;
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_UTF8_H_
