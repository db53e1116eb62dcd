#include "framework/host/spec/doc.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <string>
#include <vector>

#include "framework/host/spec/scanner.h"
#include "framework/host/text/strings.h"

namespace opforge::host {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::string_view kBlanks = " \t\r\n";

size_t Indent(std::string_view line) {
  return std::min(line.find_first_not_of(kBlanks), line.size());
}

std::string_view TrimEnd(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes the common indentation of all lines after the first, and all indentation of the first.
void Dedent(Lines* lines) {
  size_t margin = std::string_view::npos;
  for (size_t i = 1; i < lines->size(); ++i) {
    if (!(*lines)[i].empty()) margin = std::min(margin, Indent((*lines)[i]));
  }
  for (std::string_view& line : *lines) {
    line.remove_prefix(&line == lines->data() ? Indent(line) : std::min(margin, line.size()));
  }
}

Lines SplitLines(std::string_view text) {
  Lines lines;
  for (const absl::string_view line : absl::StrSplit(ToAbsl(text), '\n'))
    lines.push_back(TrimEnd(FromAbsl(line)));
  Dedent(&lines);
  return lines;
}

// Adds `lines` to `text` as a paragraph.
void AppendLines(const Lines& lines, std::string* text) {
  const std::string joined = StrJoin(lines, "\n");
  std::string_view body = TrimEnd(joined);
  if (body.empty()) return;
  body.remove_prefix(body.find_first_not_of('\n'));
  StrAppend(text, text->empty() ? "" : "\n\n", body);
}

// The name of a line "name: text"; empty for any other line.
std::string_view EntryName(std::string_view line) {
  const size_t colon = line.find(':');
  if (colon == line.npos || line.substr(colon, 2) == "::" || line.substr(colon, 3) == "://") {
    return {};
  }
  const std::string_view name = TrimEnd(line.substr(0, colon));
  return IsName(name) ? name : std::string_view();
}

std::string* DocOf(std::string_view name, OpDef* op) {
  for (std::vector<ArgDef>* args : {&op->inputs, &op->outputs}) {
    for (ArgDef& arg : *args) {
      if (arg.name == name) return &arg.doc;
    }
  }
  const int attr = op->FindAttr(name);
  return attr < 0 ? nullptr : &op->attrs[attr].doc;
}

// An entry ends before the next entry, or before a paragraph that is not indented.
size_t EndOfEntry(const Lines& lines, size_t begin) {
  size_t end = begin + 1;
  for (; end < lines.size() && EntryName(lines[end]).empty(); ++end) {
    if (lines[end - 1].empty() && !lines[end].empty() && Indent(lines[end]) == 0) break;
  }
  return end;
}

// Whether `line` goes on with a sentence that `summary` has left open.
bool Continues(std::string_view summary, std::string_view line) {
  return summary.back() != '.' && summary.back() != ':' && !line.empty() &&
         absl::ascii_islower(line[0]) && EntryName(line).empty();
}

}  // namespace

void ApplyDoc(std::string_view doc, OpDef* op) {
  const Lines lines = SplitLines(doc);
  Lines description;
  for (size_t i = 0; i < lines.size();) {
    if (std::string* entry_doc = DocOf(EntryName(lines[i]), op)) {
      Lines entry(lines.begin() + i, lines.begin() + EndOfEntry(lines, i));
      i += entry.size();
      entry[0].remove_prefix(entry[0].find(':') + 1);
      if (StartsWith(entry[0], "=")) entry[0].remove_prefix(1);  // TensorFlow's "name:= text".
      Dedent(&entry);
      AppendLines(entry, entry_doc);
    } else if (op->summary.empty() && !lines[i].empty()) {
      op->summary = lines[i].substr(Indent(lines[i]));
      while (++i < lines.size() && Continues(op->summary, lines[i])) {
        StrAppend(&op->summary, " ", lines[i]);
      }
    } else {
      description.push_back(lines[i++]);
    }
  }
  AppendLines(description, &op->description);
}

}  // namespace opforge::host
