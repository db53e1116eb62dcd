#include "checker/report.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace opforge::check {
namespace {

constexpr const char* kResultNames[] = {"passed", "failed", "partly checked", "not checked"};

std::string Counted(size_t count, std::string_view noun) {
  return StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ForShell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_./:=").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  return StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string CommandFor(const Report& report, const Finding& finding) {
  const std::string op = finding.call.subject->name();
  const Json call = CaseToJson(finding.call);
  std::vector<std::string> words = report.command;
  words.insert(words.end(), {"--op", op});
  if (!finding.shows_alone) {
    words.insert(words.end(), report.search_arguments.begin(), report.search_arguments.end());
  } else if (finding.problem.kind == Kind::kRefusedExample) {
    words.insert(words.end(), {"--examples", Json::Object().Add(op, call).Dump()});
  } else {
    words.insert(words.end(), {"--case", call.Dump()});
  }
  return StrJoin(words, " ", ForShell);
}

// Later lines of a message stay under its op.
std::string Line(std::string_view indent, std::string_view text) {
  std::string line(indent);
  for (const char c : text) line += c == '\n' ? StrCat("\n", indent, "  ") : std::string(1, c);
  return line + "\n";
}

std::string FindingText(const Report& report, const Finding& finding) {
  std::string text =
      Line("  ", StrCat(NameOf(finding.problem.kind), ": ", finding.problem.message));
  if (finding.is_misshapen)
    text +=
        Line("    ", "The shape function refuses this case, but a kernel cannot count on that.");
  if (!finding.shows_alone)
    text += Line("    ", "Its case did not show it again alone. It may depend on what ran before.");
  return text + Line("    ", CommandFor(report, finding));
}

Json Count(int64_t count) { return Json::Number(StrCat(count)); }

template <typename Strings>
Json StringList(const Strings& strings) {
  Json list = Json::List();
  for (const std::string& text : strings) list.items.push_back(Json::String(text));
  return list;
}

}  // namespace

std::string Headline(const OpReport& op) {
  return StrCat(
      op.findings.empty() ? kResultNames[op.result] : Counted(op.findings.size(), "finding"), " (",
      Counted(op.cases, "case"), ", ", op.valid_cases, " valid)");
}

std::string ReportText(const Report& report) {
  std::string text;
  size_t totals[std::size(kResultNames)] = {};
  for (const OpReport& op : report.ops) {
    ++totals[op.result];
    if (op.findings.empty() && op.notes.empty()) continue;
    StrAppend(&text, op.subject->name(), " (", detail::View(op.subject->info().source),
              "): ", Headline(op), "\n");
    for (const Finding& finding : op.findings) text += FindingText(report, finding);
    for (const std::string& note : op.notes) text += Line("  ", note);
    text += "\n";
  }
  text += Counted(report.ops.size(), "op");
  const char* separator = ": ";
  for (size_t i = 0; i < std::size(totals); ++i) {
    if (totals[i] != 0)
      StrAppend(&text, std::exchange(separator, ", "), totals[i], " ", kResultNames[i]);
  }
  return text + ".\n";
}

Json ReportJson(const Report& report) {
  Json ops = Json::List();
  for (const OpReport& op : report.ops) {
    Json findings = Json::List();
    for (const Finding& finding : op.findings) {
      findings.items.push_back(Json::Object()
                                   .Add("kind", Json::String(NameOf(finding.problem.kind)))
                                   .Add("message", Json::String(finding.problem.message))
                                   .Add("case", CaseToJson(finding.call))
                                   .Add("fits_shape_rule", Json::Bool(!finding.is_misshapen))
                                   .Add("command", Json::String(CommandFor(report, finding))));
    }
    ops.items.push_back(Json::Object()
                            .Add("name", Json::String(op.subject->name()))
                            .Add("source", Json::String(detail::View(op.subject->info().source)))
                            .Add("result", Json::String(kResultNames[op.result]))
                            .Add("cases", Count(op.cases))
                            .Add("valid_cases", Count(op.valid_cases))
                            .Add("compared", StringList(op.compared))
                            .Add("findings", std::move(findings))
                            .Add("notes", StringList(op.notes)));
  }
  return Json::Object().Add("ops", std::move(ops)).Add("text", Json::String(ReportText(report)));
}

}  // namespace opforge::check
