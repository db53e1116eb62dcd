// The executor that runs costly independent branches at once. Dataflow costs several times as much
// for each step as running in order does, so it measures now and then which of the two pays.

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "runtime/session/dataflow.h"
#include "runtime/session/executor.h"

namespace opforge::runtime {
namespace {

class ParallelExecutor final : public Plan {
 public:
  ParallelExecutor(const std::shared_ptr<const Program>& program,
                   const ExecutorEnvironment& environment, bool has_async)
      : program_(program),
        environment_(environment),
        has_async_(has_async),
        dependencies_(*program),
        in_order_(NewInlineExecutor(program, environment)) {}

  Status Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& options) override {
    // Threads may lose each other's updates of these counts, which only delays a measurement.
    const int64_t size = FeedSize(feeds);
    const int32_t runs_left = runs_until_measuring_.load(std::memory_order_relaxed);
    if (!has_async_ && runs_left > 0 &&
        size / 2 <= measured_size_.load(std::memory_order_relaxed)) {
      runs_until_measuring_.store(runs_left - 1, std::memory_order_relaxed);
      return in_order_->Run(feeds, fetches, options);
    }

    const StatePool<Dataflow>::Lease dataflow(&dataflows_, *program_, dependencies_, environment_);
    OPFORGE_RETURN_IF_ERROR(dataflow->Run(feeds, fetches, options));
    const bool pays =
        dataflow->Slack() > kDataflowCostPerStep * static_cast<int64_t>(program_->steps.size());
    runs_until_measuring_.store(pays ? 0 : kRunsBetweenMeasurements, std::memory_order_relaxed);
    measured_size_.store(size, std::memory_order_relaxed);
    return OkStatus();
  }

 private:
  static constexpr int64_t kDataflowCostPerStep = 100;  // Nanoseconds.
  static constexpr int32_t kRunsBetweenMeasurements = 1000;

  // The elements in the largest feed: costs go out of date when that grows.
  int64_t FeedSize(const OF_Tensor* feeds) const {
    int64_t size = 0;
    for (size_t i = 0; feeds != nullptr && i < program_->feeds.size(); ++i) {
      if (!host::ValidateShape(feeds[i].shape, /*may_be_partial=*/false).ok()) continue;
      size = std::max(size, TensorShape::FromAbi(feeds[i].shape).num_elements());
    }
    return size;
  }

  const std::shared_ptr<const Program> program_;
  const ExecutorEnvironment& environment_;
  const bool has_async_;
  const Dependencies dependencies_;
  const std::unique_ptr<Plan> in_order_;
  StatePool<Dataflow> dataflows_;
  std::atomic<int32_t> runs_until_measuring_ = 0;
  std::atomic<int64_t> measured_size_ = 0;
};

// Whether each step waits for the one before. Constants and variables do no work, and do not count.
bool IsChain(const Program& program) {
  int64_t previous = -1;
  auto edge = program.edges.begin();
  for (uint32_t step = 0; step < program.steps.size(); ++step) {
    bool waits = previous < 0;
    for (; edge != program.edges.end() && edge->second == step; ++edge)
      waits |= edge->first == previous;
    const std::string& op = program.steps[step].kernel->node().def().name;
    if (op == "Const" || op == "VariableV2") continue;
    if (!waits) return false;
    previous = step;
  }
  return true;
}

const ExecutorFactory::Registrar kRegistrar(
    "parallel",
    [](std::shared_ptr<const Program> program,
       const ExecutorEnvironment& environment) -> std::unique_ptr<Plan> {
      const bool has_async =
          std::any_of(program->steps.begin(), program->steps.end(),
                      [](const Program::Step& step) { return step.kernel->is_async(); });
      if (IsChain(*program) || (environment.call.threads.count == 1 && !has_async)) {
        return NewInlineExecutor(std::move(program), environment);
      }
      return std::make_unique<ParallelExecutor>(program, environment, has_async);
    });

}  // namespace
}  // namespace opforge::runtime
