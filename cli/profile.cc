#include "cli/profile.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "checker/values/json.h"
#include "framework/host/file/read_file.h"
#include "framework/host/text/strings.h"
#include "opforge/cc/files.h"
#include "toolchain/compile/files.h"

namespace opforge::cli {
namespace {

struct Total {
  double microseconds = 0;
  int64_t calls = 0;
};
using Totals = std::map<std::string, Total>;

struct Profile {
  // A run's event comes after those of its nodes. The first run also fills caches and packs
  // weights, so it counts only if it is the only one.
  void EndRun(double microseconds) {
    if (++seen == 2) ops.clear(), runs = {};
    for (const auto& [op, total] : std::exchange(pending, {})) {
      ops[op].microseconds += total.microseconds;
      ops[op].calls += total.calls;
    }
    runs.microseconds += microseconds;
    ++runs.calls;
  }

  void Add(const Json& event) {
    const auto number = [&](const char* key) {
      return std::strtod(event.Find(key)->text.c_str(), nullptr);
    };
    const std::string& phase = event.Find("ph")->text;
    if (phase == "M") return;
    if (event.Find("cat")->text == "run") return EndRun(number("dur"));
    // An asynchronous kernel has one event for its beginning, and one for its end.
    Total& total = pending[event.Find("args")->Find("op")->text];
    total.microseconds += phase == "X"   ? number("dur")
                          : phase == "e" ? number("ts")
                                         : -number("ts");
    total.calls += phase == "e" ? 0 : 1;
  }

  void Print() const {
    if (seen == 0) return;
    std::vector<std::pair<std::string, Total>> rows(ops.begin(), ops.end());
    std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
      return a.second.microseconds > b.second.microseconds;
    });
    double all = 0;
    for (const auto& [op, total] : rows) all += total.microseconds;
    const double to_ms = 1e-3 / static_cast<double>(runs.calls);
    std::fprintf(stderr, "%10s %7s %6s  %s\n", "ms", "share", "nodes", "op");
    for (const auto& [op, total] : rows) {
      std::fprintf(stderr, "%10.3f %6.1f%% %6s  %s\n", total.microseconds * to_ms,
                   all > 0 ? 100 * total.microseconds / all : 0,
                   StrCat(total.calls / runs.calls).c_str(), op.c_str());
    }
    const std::string what =
        seen == 1   ? "the one run"
        : seen == 2 ? "the second run"
                    : StrCat("a run, in the mean of the ", runs.calls, " after the first");
    std::fprintf(stderr, "%10.3f %15s %s\n", runs.microseconds * to_ms, "", what.c_str());
  }

  Totals ops, pending;
  Total runs;
  int64_t seen = 0;
};

// The C API gives a trace only as a file.
Status TakeTrace(Session* session, std::string* trace) {
  std::error_code failure;
  std::string folder = std::filesystem::temp_directory_path(failure) / "opforge-profile-XXXXXX";
  if (failure || mkdtemp(folder.data()) == nullptr)
    return errors::FailedPrecondition("--profile needs a temporary folder: set TMPDIR to one.");
  Status status = StopTrace(session, folder + "/trace.json");
  if (status.ok()) status = host::ReadFile(folder + "/trace.json", trace);
  std::filesystem::remove_all(folder, failure);
  return status;
}

}  // namespace

Status StopTraceAndPrintProfile(Session* session, const std::string& trace_path) {
  std::string trace;
  OPFORGE_RETURN_IF_ERROR(TakeTrace(session, &trace));
  // Each event is a line. As one value, a million of them would take a gigabyte.
  Profile profile;
  for (std::string_view line : Split(trace, "\n")) {
    if (!StartsWith(line, R"({"pid")")) continue;
    if (line.back() == ',') line.remove_suffix(1);
    Json event;
    OPFORGE_RETURN_IF_ERROR(ParseJson(line, &event));
    profile.Add(event);
  }
  profile.Print();
  return trace_path.empty() ? Status() : toolchain::SaveFile(trace_path, {trace});
}

}  // namespace opforge::cli
