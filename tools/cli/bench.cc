// opforge bench: times one op.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "tools/cli/json.h"
#include "tools/cli/number.h"
#include "tools/cli/op_command.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge bench MatMul 'a=float[256,256]' 'b=float[256,256]'

A type and shape give seeded floats in (0, 1], or integers that are all 1. A call's time includes
checking its inputs and making and freeing its outputs, but not making the kernel.)";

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

class BenchCommand : public OpCommand {
 public:
  Syntax syntax() override {
    return {"bench", "Time one op",
            OptionsWith({
                {"--seconds", &seconds_, "S", "How long to measure; by default 1"},
                {"--threads", &threads_, "N", "How many threads the op may use; by default all"},
                {"--json", &json_, "", "Print JSON, with times in seconds"},
            }),
            kDetails};
  }

 private:
  Outcome RunOn(OpCall* call, std::string* output) override {
    double seconds = 1;
    int32_t threads = 0;
    Status parsed = ParsePositive("--seconds", seconds_, &seconds);
    parsed.Update(ParsePositive("--threads", threads_, &threads));
    if (!parsed.ok()) return Outcome::OfArguments(parsed);

    std::vector<Tensor> outputs;
    Timing timing;
    OPFORGE_RETURN_IF_ERROR(Measure(call, threads, seconds, &outputs, &timing));
    *output = json_ ? AsJson(*call, outputs, timing) : AsText(*call, outputs, timing);
    return Status();
  }

  static std::string AsText(const OpCall& call, const std::vector<Tensor>& outputs,
                            const Timing& timing) {
    return StrCat(detail::View(call.op.name), "(", StrJoin(call.inputs, ", "), ") -> (",
                  StrJoin(outputs, ", "), ")\n", Duration(timing.Quantile(0.5)),
                  " a call (median of ", timing.calls, "; best ", Duration(timing.Quantile(0)),
                  ", 90th percentile ", Duration(timing.Quantile(0.9)), ", first ",
                  Duration(timing.first_call), ")\n");
  }

  static std::string AsJson(const OpCall& call, const std::vector<Tensor>& outputs,
                            const Timing& timing) {
    Json result = Json::Object();
    result.Add("op", Json::String(detail::View(call.op.name)))
        .Add("inputs", Describe(call.inputs))
        .Add("outputs", Describe(outputs))
        .Add("calls", Json::Number(StrCat(timing.calls)))
        .Add("first", Json::Number(StrCat(timing.first_call)))
        .Add("best", Json::Number(StrCat(timing.Quantile(0))))
        .Add("median", Json::Number(StrCat(timing.Quantile(0.5))))
        .Add("p90", Json::Number(StrCat(timing.Quantile(0.9))));
    return result.Dump() + "\n";
  }

  std::string seconds_;
  std::string threads_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace opforge::cli
