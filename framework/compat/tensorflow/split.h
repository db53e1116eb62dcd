// Splitting text, for str_util::Split and absl::StrSplit.

#ifndef OPFORGE_COMPAT_SPLIT_H_
#define OPFORGE_COMPAT_SPLIT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/compat/text.h"

namespace opforge::compat {

// Where to split: at a character, at a string or, if that is empty, between all characters.
struct Delimiter {
  Delimiter(char c) : text(1, c) {}
  template <typename Text, typename = decltype(std::string_view(std::declval<const Text&>()))>
  Delimiter(const Text& text) : text(text) {}

  std::string text;
  bool any_of = false;  // At each of the characters in `text`.
  size_t limit = ~size_t{0};
};

inline Delimiter ByAnyChar(std::string_view characters) {
  Delimiter delimiter(characters);
  delimiter.any_of = true;
  return delimiter;
}

inline Delimiter MaxSplits(Delimiter delimiter, int limit) {
  delimiter.limit = limit;
  return delimiter;
}

// Which pieces to keep.
struct AllowEmpty {
  bool operator()(std::string_view /*piece*/) const { return true; }
};
struct SkipEmpty {
  bool operator()(std::string_view piece) const { return !piece.empty(); }
};
struct SkipWhitespace {
  bool operator()(std::string_view piece) const { return !StripAsciiWhitespace(piece).empty(); }
};

// Views or copies of parts of the text, which convert to any container of strings or views, or to a
// pair.
template <typename View>
class Pieces {
 public:
  template <typename Keep>
  Pieces(std::string_view text, const Delimiter& delimiter, Keep keep) {
    const size_t width = delimiter.any_of ? 1 : delimiter.text.size();
    for (size_t splits = 0;; ++splits) {
      size_t end =
          delimiter.any_of ? text.find_first_of(delimiter.text) : text.find(delimiter.text);
      if (width == 0) end = text.size() > 1 ? 1 : text.npos;
      if (splits == delimiter.limit) end = text.npos;
      if (keep(text.substr(0, end))) pieces_.emplace_back(text.substr(0, end));
      if (end == text.npos) break;
      text.remove_prefix(end + width);
    }
  }

  auto begin() const { return pieces_.begin(); }
  auto end() const { return pieces_.end(); }

  template <typename Container, typename Piece = typename Container::value_type,
            typename = decltype(std::declval<Container&>().clear(), Piece(std::string_view()))>
  operator Container() const {
    Container container;
    for (std::string_view piece : pieces_) container.insert(container.end(), Piece(piece));
    return container;
  }
  template <typename First, typename Second>
  operator std::pair<First, Second>() const {
    return {First(pieces_.empty() ? "" : pieces_[0]), Second(pieces_.size() < 2 ? "" : pieces_[1])};
  }

 private:
  std::vector<View> pieces_;
};

// The pieces of a temporary string are copies, since they outlive it in a range-based loop.
template <typename Text, typename Keep = AllowEmpty>
auto StrSplit(Text&& text, const Delimiter& delimiter, Keep keep = {}) {
  using View = std::conditional_t<std::is_same_v<Text, std::string>, Text, std::string_view>;
  return Pieces<View>(text, delimiter, keep);
}

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_SPLIT_H_
