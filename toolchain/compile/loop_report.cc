#include "toolchain/compile/loop_report.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

#include "framework/host/text/strings.h"
#include "opforge/base/str_cat.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

struct Remark {
  std::string file;
  int line = 0;
  std::string text;
};

// From "FILE:LINE:COLUMN: KIND: TEXT [OPTION]".
std::optional<Remark> ParseRemark(const std::string& printed) {
  for (const std::string_view kind : {": optimized: ", ": missed: ", ": remark: "}) {
    const size_t at = printed.find(kind);
    if (at == printed.npos) continue;
    const size_t column = printed.rfind(':', at - 1), line = printed.rfind(':', column - 1);
    Remark remark = {printed.substr(0, line), 0, printed.substr(at + kind.size())};
    if (column != printed.npos) std::from_chars(&printed[line + 1], &printed[column], remark.line);
    remark.text.erase(0, remark.text.find_first_not_of(' '));
    remark.text.erase(std::min(remark.text.rfind(" [-R"), remark.text.size()));
    return remark;
  }
  return std::nullopt;
}

std::string ReasonIn(std::string text) {
  for (const std::string_view opening : {"loop not vectorized: ", "not vectorized: "}) {
    if (StartsWith(text, opening)) text.erase(0, opening.size());
  }
  return text.substr(0, text.find("; allow reordering"));  // Clang would suggest -ffast-math.
}

std::string_view AdviceFor(const std::string& reason) {
  if (Has(reason, "call") || Has(reason, "clobbers memory")) {
    return "It calls a function. Make that one inline, or take it from opforge/math.h.";
  }
  if (Has(reason, "reorder") || Has(reason, "reduction") || Has(reason, "unsupported use")) {
    return "It carries a value from one turn to the next. For a sum or a maximum, use math::sum, "
           "math::dot or math::max.";
  }
  if (Has(reason, "control flow") || Has(reason, "number of")) {
    return "It may leave early, or has a branch that cannot become a selection. Move checks out "
           "of the loop, and select with math::where.";
  }
  return "";
}

std::vector<std::string> LinesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// g++ reports outer loops too, which it seldom vectorises, and does not always say that they are.
// A loop is taken to hold the lines after it that are indented more deeply.
bool HoldsLine(const std::vector<std::string>& lines, size_t loop, size_t line) {
  if (line > lines.size()) return false;
  const auto depth = [&](size_t number) { return lines[number - 1].find_first_not_of(" \t\r"); };
  for (size_t number = loop + 1; number <= line; ++number) {
    if (depth(number) <= depth(loop) && !StartsWith(lines[number - 1], "#") &&
        lines[number - 1][depth(number)] != '{') {
      return false;
    }
  }
  return true;
}

}  // namespace

Arguments RemarkFlags(bool is_clang) {
  // g++ would merge functions that are alike, and clang would shorten the paths of files.
  if (!is_clang) return {"-fopt-info-vec-optimized-missed-internals", "-fno-ipa-icf"};
  return {"-Rpass=loop-vectorize",          "-Rpass-missed=loop-vectorize",
          "-Rpass-analysis=loop-vectorize", "-fno-caret-diagnostics",
          "-fno-color-diagnostics",         "-fdebug-compilation-dir=."};
}

LoopReport::Loop* LoopReport::LoopAt(const std::string& file, int line) {
  if (line <= 0 || StartsWith(file, sdk_folder_ + "/") || Has(file, "/include/c++/") ||
      Has(file, "/Eigen/") || StartsWith(file, "/usr/include/") || StartsWith(file, "/usr/lib/")) {
    return nullptr;
  }
  return &files_[file][line];
}

// A compiler gives its reasons before its verdict, each at the place of the statement that is at
// fault. g++ tries one width of vector after another and repeats its last reason after the verdict,
// but the first reason is the one that tells.
void LoopReport::AddRemarks(const std::string& remarks) {
  std::string reason;
  Remark cause;  // The remark that gave the reason.
  bool is_repeat = false;
  for (const std::string& printed : LinesOf(remarks)) {
    const std::optional<Remark> remark = ParseRemark(printed);
    if (!remark || std::exchange(is_repeat, false)) continue;
    const std::string& text = remark->text;
    const bool is_vectorised =
        StartsWith(text, "loop vectorized") || StartsWith(text, "vectorized loop");
    is_repeat = text == "couldn't vectorize loop";
    const bool is_missed =
        is_repeat || text == "loop not vectorized" || Has(text, "vectorization is not beneficial");
    if (is_vectorised || is_missed) {
      Loop* loop = LoopAt(remark->file, remark->line);
      if (loop == nullptr && !reason.empty() && is_missed &&
          Has(remark->file, "opforge/sdk/math/reductions.h")) {
        // The body of a reduction's loop is the user's lambda. Clang does not give its line.
        loop = LoopAt(cause.file, cause.line);
        if (loop == nullptr && Has(reason, "call")) loop = &files_[remark->file][remark->line];
      }
      if (loop != nullptr) {
        ++(is_vectorised ? loop->vectorised : loop->missed);
        if (is_missed) loop->reason = reason.empty() ? text : reason;
      }
      reason.clear();
    } else if (Has(text, "basic block") || Has(text, "SLP")) {
      reason.clear();  // The remarks so far were on code outside loops.
    } else if (reason.empty() && Has(text, "not vectorized")) {
      reason = ReasonIn(text);
      cause = *remark;
    }
  }
}

std::string LoopReport::Text(const std::string& cpu_level) const {
  std::string text;
  int vectorised = 0, missed = 0;
  for (const auto& [file, loops] : files_) {
    const std::vector<std::string> lines = LinesOf(ReadFile(file).value_or(""));
    for (const auto& [line, loop] : loops) {
      const auto next = loops.upper_bound(line);
      if (Has(loop.reason, "nested loops") || Has(loop.reason, "loop nest") ||
          (next != loops.end() && HoldsLine(lines, line, next->first))) {
        continue;
      }
      ++(loop.missed == 0 ? vectorised : missed);
      if (loop.missed == 0) continue;
      StrAppend(&text, file, ":", line, ": this loop is not vectorised",
                loop.vectorised == 0 ? "" : " in all of its copies", ": ", loop.reason, "\n");
      const std::string_view advice = AdviceFor(loop.reason);
      if (!advice.empty()) StrAppend(&text, "  ", advice, "\n");
    }
  }
  return StrCat(text, "Innermost loops", cpu_level.empty() ? "" : " for ", cpu_level, ": ",
                vectorised, " vectorised, ", missed, " not.\n");
}

}  // namespace opforge::toolchain
