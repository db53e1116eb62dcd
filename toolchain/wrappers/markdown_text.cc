#include "toolchain/wrappers/markdown_text.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <vector>

#include "framework/host/text/strings.h"
#include "opforge/base/str_cat.h"
#include "toolchain/wrappers/text.h"

namespace opforge::toolchain::markdown {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr char kBlanks[] = " \t";

size_t Skip(std::string_view text, std::string_view characters, size_t begin = 0) {
  return std::min(text.find_first_not_of(characters, begin), text.size());
}

size_t RunLength(std::string_view text, size_t begin) {
  return Skip(text, text.substr(begin, 1), begin) - begin;
}

bool HasOnly(std::string_view text, std::string_view characters) {
  return Skip(text, characters) == text.size();
}

// More backticks than any run of them in `text`, and at least `least`.
std::string TicksAround(std::string_view text, size_t least) {
  for (size_t at = text.find('`'); at != kNone; at = text.find('`', at + RunLength(text, at)))
    least = std::max(least, RunLength(text, at) + 1);
  return std::string(least, '`');
}

// Where the code span that opens at `begin` ends. kNone if there is none, or if a renderer might
// not see one: within a word, which may be a bare address, or across the cells of a table.
size_t EndOfCodeSpan(std::string_view line, size_t begin, bool may_be_table) {
  const size_t word = line.find_last_of(kBlanks, begin) + 1;
  const std::string_view before = line.substr(word, begin - word);
  if (before.find(':') != kNone || before.find("www.") != kNone) return kNone;
  const size_t length = RunLength(line, begin);
  size_t next = line.find('`', begin + length);
  while (next != kNone && RunLength(line, next) != length) {
    next = line.find('`', next + RunLength(line, next));
  }
  return next == kNone || (may_be_table && line.find('|', begin) < next) ? kNone : next + length;
}

std::string Inline(std::string_view line, bool may_be_table) {
  std::string result;
  for (size_t i = 0; i < line.size();) {
    if (line[i] == '`') {
      const size_t end = EndOfCodeSpan(line, i, may_be_table);
      const std::string_view taken = line.substr(i, end == kNone ? RunLength(line, i) : end - i);
      for (const char c : taken) (result += end == kNone ? "\\" : "") += c;
      i += taken.size();
      continue;
    }
    const bool makes_link = line.substr(i, 2) == "](" || line.substr(i, 2) == "]:";
    if (line[i] == '<' || line[i] == '\\' || makes_link) result += '\\';
    result += line[i++];
  }
  return result;
}

// The length of the quote mark or the list item's mark that `text` starts with, or 0.
size_t ContainerMark(std::string_view text) {
  if (text[0] == '>') return 1;
  const size_t digits = Skip(text, "0123456789");
  const std::string_view marks = digits == 0 ? "-+*" : ".)";
  const bool is_item = digits + 1 < text.size() && marks.find(text[digits]) != kNone &&
                       (text[digits + 1] == ' ' || text[digits + 1] == '\t');
  return is_item ? digits + 1 : 0;
}

// A heading, the line under one, a rule or a fence may start after any number of those marks.
std::string TextLine(std::string_view line, bool may_be_table) {
  const size_t rule = line.find_last_not_of("-=*_ \t") + 1;  // All from here on could be one.
  for (size_t at = Skip(line, kBlanks); at < line.size();) {
    const std::string_view rest = line.substr(at);
    if (at >= rule || rest[0] == '#' || StartsWith(rest, "~~~"))
      return StrCat(line.substr(0, at), "\\", Inline(rest, may_be_table));
    if (ContainerMark(rest) == 0) break;
    at = Skip(line, kBlanks, at + ContainerMark(rest));
  }
  return Inline(line, may_be_table);
}

// The run of backticks or tildes with which a line opens a block of code; empty if it opens none.
std::string_view OpeningFence(std::string_view line) {
  const std::string_view rest = line.substr(Skip(line, kBlanks));
  if (!StartsWith(rest, "```") && !StartsWith(rest, "~~~")) return "";
  const std::string_view fence = rest.substr(0, RunLength(rest, 0));
  return rest.find('`', fence.size()) == kNone ? fence : "";
}

bool Closes(std::string_view line, std::string_view fence) {
  const std::string_view rest = line.substr(Skip(line, kBlanks));
  return StartsWith(rest, fence) && HasOnly(rest, fence);
}

// The block is written at the margin, where no list item or quote can end it early, and with a
// fence that none of its lines can close.
std::string CodeBlock(std::string_view opening, const std::vector<std::string_view>& lines) {
  const size_t indent = Skip(opening, kBlanks);
  std::string code;
  for (const std::string_view line : lines)
    StrAppend(&code, line.substr(std::min(indent, Skip(line, kBlanks))), "\n");
  const std::string_view language = opening.substr(indent + OpeningFence(opening).size());
  const std::string fence = TicksAround(code, 3);
  return StrCat(fence, language, "\n", code, fence, "\n");
}

}  // namespace

std::string Code(std::string_view text) {
  const std::string printable = absl::StrReplaceAll(Printable(text), {{"\n", "\\n"}});
  const std::string ticks = TicksAround(printable, 1);
  const char* padding = ticks.size() > 1 ? " " : "";
  return StrCat(ticks, padding, printable, padding, ticks);
}

std::string OneLine(std::string_view text) {
  return Inline(absl::StrReplaceAll(Printable(text), {{"\n", " "}}), /*may_be_table=*/false);
}

std::string Paragraphs(std::string_view text) {
  const std::string printable = Printable(text);
  const std::vector<std::string_view> lines = TrimmedLines(printable);
  const bool has_table = std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return line.find('-') != kNone && HasOnly(line, "-|:> \t");
  });
  std::string result;
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::string_view fence = OpeningFence(*line);
    if (fence.empty()) {
      StrAppend(&result, TextLine(*line, has_table), "\n");
      continue;
    }
    const auto end = std::find_if(line + 1, lines.end(),
                                  [&](std::string_view other) { return Closes(other, fence); });
    result += CodeBlock(*line, {line + 1, end});
    if (end == lines.end()) break;
    line = end;
  }
  return result.empty() ? "" : '\n' + result;
}

}  // namespace opforge::toolchain::markdown
