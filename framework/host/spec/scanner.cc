#include "framework/host/spec/scanner.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

bool IsNamePart(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsUtf8Tail(char c) { return (c & 0xc0) == 0x80; }

size_t Width(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsUtf8Tail);
}

// Two lines: the part of `spec` around `position`, and a caret under that place.
std::string Excerpt(std::string_view spec, size_t position) {
  constexpr size_t kReach = 72;
  size_t begin = position > kReach ? position - kReach : 0;
  size_t end = std::min(spec.size(), position + kReach);
  while (begin < position && IsUtf8Tail(spec[begin])) ++begin;
  while (end > position && end < spec.size() && IsUtf8Tail(spec[end])) --end;
  std::string line = StrCat(begin > 0 ? "  ... " : "  ", spec.substr(begin, position - begin));
  const size_t indent = Width(line);
  StrAppend(&line, spec.substr(position, end - position), end < spec.size() ? " ..." : "");
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return StrCat(line, "\n", std::string(indent, ' '), "^");
}

}  // namespace

bool IsName(std::string_view text) {
  return !text.empty() && absl::ascii_isalpha(text[0]) &&
         std::all_of(text.begin(), text.end(), IsNamePart);
}

Scanner::Scanner(std::string_view spec, std::string_view context) : spec_(spec), context_(context) {
  if (spec.size() > kMaxLength) Fail(kMaxLength, "a spec may have at most ", kMaxLength, " bytes.");
}

size_t Scanner::Position() {
  while (position_ < spec_.size() && absl::ascii_isspace(spec_[position_])) ++position_;
  return position_;
}

std::string_view Scanner::Since(size_t start) const {
  std::string_view text = spec_.substr(start, position_ - start);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

char Scanner::Peek() { return Position() < spec_.size() ? spec_[position_] : '\0'; }

bool Scanner::Accept(std::string_view token) {
  if (spec_.substr(Position(), token.size()) != token) return false;
  position_ += token.size();
  return true;
}

void Scanner::Expect(std::string_view token) {
  if (!Accept(token)) Expected(StrCat("'", token, "'"));
}

void Scanner::ExpectEnd() {
  if (Position() != spec_.size()) Expected("the end of the spec");
}

std::string_view Scanner::NextToken() {
  const std::string_view rest = spec_.substr(Position());
  if (rest.empty()) return rest;
  const bool is_number =
      absl::ascii_isdigit(rest[0]) || rest[0] == '.' || rest[0] == '-' || rest[0] == '+';
  size_t size = 1;
  for (; size < rest.size(); ++size) {
    const char c = rest[size];
    const bool signs_exponent = (c == '-' || c == '+') && (rest[size - 1] | 0x20) == 'e';
    const bool goes_on = is_number             ? IsNamePart(c) || c == '.' || signs_exponent
                         : IsNamePart(rest[0]) ? IsNamePart(c)
                                               : IsUtf8Tail(c);
    if (!goes_on) break;
  }
  return rest.substr(0, size);
}

std::string_view Scanner::Name(std::string_view what) {
  const std::string_view token = NextToken();
  if (!IsName(token)) Expected(what);
  position_ += token.size();
  return token;
}

template <typename T>
T Scanner::Number(std::string_view what) {
  const std::string_view token = NextToken();
  std::string_view digits = token;
  if (digits.size() > 1 && digits[0] == '+') digits.remove_prefix(1);
  T value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const std::string_view suffix = digits.substr(end - digits.data());
  const bool is_whole = suffix.empty() || (std::is_floating_point_v<T> && suffix == "f");
  if (error == std::errc::invalid_argument || !is_whole) Expected(what);
  if (error != std::errc()) {
    if constexpr (std::is_same_v<T, float>) return static_cast<float>(Double());
    Fail(position_, token, " does not fit in 64 bits.");
  }
  position_ += token.size();
  return value;
}

int64_t Scanner::Integer() { return Number<int64_t>("an integer"); }
uint64_t Scanner::Unsigned() { return Number<uint64_t>("an integer that is not negative"); }
float Scanner::Float() { return Number<float>("a number"); }
double Scanner::Double() { return Number<double>("a number"); }

bool Scanner::Bool() {
  const std::string_view token = NextToken();
  const bool value = token == "true" || token == "True" || token == "1";
  if (!value && token != "false" && token != "False" && token != "0") Expected("true or false");
  position_ += token.size();
  return value;
}

std::string Scanner::String() {
  const char quote = Peek();
  if (quote != '\'' && quote != '"') Expected("a string in quotes");
  const size_t start = position_++;
  std::string text;
  while (position_ < spec_.size()) {
    const char c = spec_[position_++];
    if (c == quote) return text;
    text += c == '\\' && position_ < spec_.size() ? Escape() : c;
  }
  Fail(start, "this string has no closing quote.");
}

// Reads what follows a backslash.
char Scanner::Escape() {
  constexpr std::string_view kLetters = "abfnrtv\\?'\"", kMeanings = "\a\b\f\n\r\t\v\\?'\"";
  const size_t backslash = position_ - 1;
  if (const size_t i = kLetters.find(spec_[position_]); i != kLetters.npos) {
    ++position_;
    return kMeanings[i];
  }
  const bool is_hex = (spec_[position_] | 0x20) == 'x';
  const std::string_view digits = spec_.substr(position_ + is_hex, is_hex ? 2 : 3);
  uint8_t byte = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
  if (error != std::errc()) {
    Fail(backslash, "this is not an escape such as \\n, \\101 or \\x41. A backslash is \\\\.");
  }
  position_ = end - spec_.data();
  return static_cast<char>(byte);
}

void Scanner::Expected(std::string_view what) {
  const std::string_view token = NextToken().substr(0, 40);
  if (token.empty()) Fail(position_, "expected ", what, ", but the spec ends.");
  Fail(position_, "expected ", what, ", but found '", token, "'.");
}

void Scanner::Throw(size_t position, const std::string& message) const {
  throw Error(errors::InvalidArgument(context_, ", column ", Width(spec_.substr(0, position)) + 1,
                                      ": ", message, "\n", Excerpt(spec_, position)));
}

}  // namespace opforge::host
