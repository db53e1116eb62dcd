// opforge bench: times one op.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "checker/values/json.h"
#include "cli/isolation.h"
#include "cli/machine.h"
#include "cli/number.h"
#include "cli/op_command.h"
#include "framework/host/cpu/cpu.h"
#include "framework/host/cpu/usable_cpus.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge bench MatMul 'a=float[256,256]' 'b=float[256,256]'

A type and shape give seeded floats in (0, 1], or integers that are all 1. A call's time includes
checking its inputs and making and freeing its outputs, but not making the kernel. GB/s counts the
bytes of the inputs and outputs. Each CPU level in the op's plugin that can run here is timed.)";

struct Timing {
  double Quantile(double share) const {
    return samples[static_cast<size_t>(share * static_cast<double>(samples.size() - 1))];
  }

  double first_call = 0;
  std::vector<double> samples;  // Seconds for each call, rising.
  int64_t calls = 0;            // In all samples.
};

// A sample is a batch of calls, long enough that reading the clock does not count.
Status Measure(OpCall* call, int32_t threads, double seconds, std::vector<Tensor>* outputs,
               Timing* timing) {
  constexpr double kShortestBatch = 200e-6;
  constexpr size_t kFewestSamples = 3;
  int64_t batch = 1;
  double took = 0;
  const auto run_batch = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < batch; ++i) OPFORGE_RETURN_IF_ERROR(call->Run(outputs, threads));
    took = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return Status();
  };
  OPFORGE_RETURN_IF_ERROR(run_batch());
  timing->first_call = took;
  for (double spent = 0; spent < seconds || timing->samples.size() < kFewestSamples;) {
    OPFORGE_RETURN_IF_ERROR(run_batch());
    if (took < kShortestBatch) {
      batch *= 2;
      continue;
    }
    timing->samples.push_back(took / static_cast<double>(batch));
    timing->calls += batch;
    spent += took;
  }
  std::sort(timing->samples.begin(), timing->samples.end());
  return Status();
}

std::string Duration(double seconds) {
  for (const char* unit : {"s", "ms", "us", "ns"}) {
    if (seconds >= 1 || unit[0] == 'n') {
      char text[32];
      std::snprintf(text, sizeof text, "%.*f %s",
                    seconds < 10    ? 2
                    : seconds < 100 ? 1
                                    : 0,
                    seconds, unit);
      return text;
    }
    seconds *= 1000;
  }
  return "";
}

Json Describe(const std::vector<Tensor>& tensors) {
  Json list = Json::List();
  for (const Tensor& tensor : tensors) list.items.push_back(Json::String(tensor.DebugString()));
  return list;
}

size_t BytesOf(const std::vector<Tensor>& tensors) {
  size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.NumElements() * DataTypeSize(tensor.dtype());
  return bytes;
}

std::string Rate(double bytes_per_second) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3g GB/s", bytes_per_second / 1e9);
  return text;
}

struct Report {
  struct Level {
    std::string name;
    double median;
  };

  double BytesPerSecond() const { return static_cast<double>(bytes) / timing.Quantile(0.5); }

  std::vector<Tensor> outputs;
  Timing timing;
  size_t bytes = 0;
  int32_t threads = 1;
  double copy_on_one_thread = 0, copy_on_all_threads = 0;  // In bytes per second.
  std::vector<Level> levels;                               // The last is the one that runs here.
};

std::string AsText(const OpCall& call, const Report& report) {
  const Timing& timing = report.timing;
  std::string text = StrCat(
      detail::View(call.op.name), "(", StrJoin(call.inputs, ", "), ") -> (",
      StrJoin(report.outputs, ", "), ")\n", Duration(timing.Quantile(0.5)), " a call (median of ",
      timing.calls, "; best ", Duration(timing.Quantile(0)), ", 90th percentile ",
      Duration(timing.Quantile(0.9)), ", first ", Duration(timing.first_call), ")\n");
  if (report.bytes != 0) {
    StrAppend(&text, Rate(report.BytesPerSecond()), "; a copy of as many bytes runs at ",
              Rate(report.copy_on_one_thread), " on one thread",
              report.threads == 1
                  ? ""
                  : StrCat(" and ", Rate(report.copy_on_all_threads), " on ", report.threads),
              "\n");
  }
  if (report.levels.empty()) return text;
  const auto describe = [](const Report::Level& level) {
    return StrCat(level.name, " ", Duration(level.median));
  };
  return StrCat(text, "CPU levels: ", StrJoin(report.levels, ", ", describe), " (runs here)\n");
}

std::string AsJson(const OpCall& call, const Report& report) {
  const auto number = [](auto value) { return Json::Number(StrCat(value)); };
  Json levels = Json::Object();
  for (const Report::Level& level : report.levels) levels.Add(level.name, number(level.median));
  Json result = Json::Object();
  result.Add("op", Json::String(detail::View(call.op.name)))
      .Add("inputs", Describe(call.inputs))
      .Add("outputs", Describe(report.outputs))
      .Add("calls", number(report.timing.calls))
      .Add("first", number(report.timing.first_call))
      .Add("best", number(report.timing.Quantile(0)))
      .Add("median", number(report.timing.Quantile(0.5)))
      .Add("p90", number(report.timing.Quantile(0.9)))
      .Add("bytes", number(report.bytes))
      .Add("bytes_per_second", number(report.BytesPerSecond()))
      .Add("copy_bytes_per_second", number(report.copy_on_all_threads))
      .Add("cpu_levels", std::move(levels));
  return result.Dump() + "\n";
}

class BenchCommand : public OpCommand {
 public:
  Syntax syntax() override {
    return {
        "bench", "Time one op",
        OptionsWith({
            {"--seconds", &seconds_text_, "S", "How long to measure each level; by default 1"},
            {"--threads", &threads_text_, "N", "How many threads the op may use; by default all"},
            {"--json", &json_, "", "Print JSON, with times in seconds"},
        }),
        kDetails};
  }

 private:
  // A process runs one image of a plugin, so each lower level is timed in a child of its own.
  Outcome RunWith(const Json& values, std::string* output) override {
    Status parsed = ParsePositive("--seconds", seconds_text_, &seconds_);
    parsed.Update(ParsePositive("--threads", threads_text_, &threads_));
    if (!parsed.ok()) return Outcome::OfArguments(parsed);
    host::CpuFeatures allowed;
    OPFORGE_RETURN_IF_ERROR(host::AllowedCpuFeatures(&allowed));
    for (const auto level : {host::CpuLevel::kBaseline, host::CpuLevel::kV2, host::CpuLevel::kV3}) {
      if (plugins().empty() || level >= allowed.LevelOffered()) break;
      const std::string name(host::NameOf(level));
      const auto time_level = [&] {
        child_level_ = name;
        setenv(host::kCpuCeilingVariable, name.c_str(), 1);
        return OpCommand::RunWith(values, output).exit_code;
      };
      // The run in this process reports any failure that is not particular to the level.
      ExitCode ignored = kDone;
      *child_median_ = 0;
      if (!RunIsolated(time_level, &ignored).ok()) {
        return errors::Aborted("The plugin ended its process, at the CPU level ", name, ".");
      }
      if (*child_median_ != 0) report_.levels.push_back({name, *child_median_});
    }
    return OpCommand::RunWith(values, output);
  }

  Outcome RunOn(OpCall* call, std::string* output) override {
    const bool is_child = !child_level_.empty();
    if (is_child && (call->cpu_level != child_level_ || call->is_highest_level)) return Status();
    OPFORGE_RETURN_IF_ERROR(Measure(call, threads_, seconds_, &report_.outputs, &report_.timing));
    const double median = *child_median_ = report_.timing.Quantile(0.5);
    if (is_child) return Status();

    if (!report_.levels.empty() && report_.levels.back().name == call->cpu_level) {
      report_.levels.pop_back();
    }
    if (!call->cpu_level.empty()) report_.levels.push_back({call->cpu_level, median});
    report_.bytes = BytesOf(call->inputs) + BytesOf(report_.outputs);
    report_.threads =
        threads_ == 0 ? host::CountUsableCpus() : std::min(threads_, host::CountUsableCpus());
    report_.copy_on_one_thread = MeasureCopy(report_.bytes, 1, seconds_ / 10);
    report_.copy_on_all_threads = report_.threads == 1
                                      ? report_.copy_on_one_thread
                                      : MeasureCopy(report_.bytes, report_.threads, seconds_ / 10);
    *output = json_ ? AsJson(*call, report_) : AsText(*call, report_);
    return Status();
  }

  std::string seconds_text_;
  std::string threads_text_;
  bool json_ = false;
  double seconds_ = 1;
  int32_t threads_ = 0;
  Report report_;
  std::string child_level_;  // Empty in the first process.
  SharedWithChildren<double> child_median_;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace opforge::cli
