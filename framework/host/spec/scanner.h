// Scanner: reads the tokens of one spec, and reports errors with their position in it.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_SCANNER_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_SCANNER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "opforge/base/str_cat.h"

namespace opforge::host {

// Whether `text` is a letter followed by letters, digits and underscores.
bool IsName(std::string_view text);

// Blanks may stand before any token. A failure is thrown as an Error, which ParseOp catches.
class Scanner {
 public:
  static constexpr size_t kMaxLength = 16384;

  // `context` opens each failure's message. Both texts must outlive the scanner.
  Scanner(std::string_view spec, std::string_view context);

  // Where the next token starts.
  size_t Position();
  // What has been read since `start`, without blanks at its end.
  std::string_view Since(size_t start) const;
  // The next character, or zero at the end.
  char Peek();

  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  void ExpectEnd();

  // `what` names the token for a failure, as in "a type".
  std::string_view Name(std::string_view what);
  int64_t Integer();
  uint64_t Unsigned();
  float Float();
  double Double();
  bool Bool();
  // Reads a string in either kind of quotes, with C's escapes.
  std::string String();

  // Calls `read_item` for each of the items, separated by commas, that stand before `close`.
  template <typename ReadItem>
  void List(std::string_view close, ReadItem read_item) {
    while (!Accept(close)) {
      read_item();
      if (Accept(close)) return;
      if (!Accept(",")) Expected(StrCat("',' or '", close, "'"));
    }
  }

  [[noreturn]] void Expected(std::string_view what);
  template <typename... Args>
  [[noreturn]] void Fail(size_t position, const Args&... message) const {
    Throw(position, StrCat(message...));
  }

 private:
  [[noreturn]] void Throw(size_t position, const std::string& message) const;
  // The word or number that comes next, which is left unread.
  std::string_view NextToken();
  template <typename T>
  T Number(std::string_view what);
  char Escape();

  std::string_view spec_;
  std::string_view context_;
  size_t position_ = 0;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_SCANNER_H_
