// The session that runs a graph in this process.

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "framework/binding/nested_calls.h"
#include "framework/host/device_tensors.h"
#include "framework/host/resources.h"
#include "runtime/session/executor.h"
#include "runtime/session/kernel_set.h"
#include "runtime/session/plan_cache.h"
#include "runtime/session/program.h"
#include "runtime/session/session.h"

namespace opforge::runtime {
namespace {

class SnapshotPlan final : public Plan {
 public:
  SnapshotPlan(std::unique_ptr<Plan> reads, host::VariableGate* gate)
      : reads_(std::move(reads)), gate_(gate) {}

  // It does not ask whether to stop, as a signal handler might need the gate.
  Status Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& /*options*/) override {
    const host::VariableGate::Closed closed(gate_);
    return reads_->Run(feeds, fetches, {});
  }

 private:
  const std::unique_ptr<Plan> reads_;
  host::VariableGate* const gate_;
};

class LocalSession final : public Session {
 public:
  static Status New(std::shared_ptr<const Graph> graph, const SessionOptions& options,
                    std::unique_ptr<Session>* session) {
    auto made = std::make_unique<LocalSession>(std::move(graph), options);
    ExecutorEnvironment& environment = made->environment_;
    OPFORGE_RETURN_IF_ERROR(
        ExecutorFactory::Find("executor", options.executor.empty() ? "parallel" : options.executor,
                              &made->new_executor_));
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(options.num_threads, &environment.pool));
    environment.call = {environment.pool->threads(),
                        options.resources != nullptr ? options.resources : &made->resources_,
                        made->kernels_.devices().all.front().full_name(), &made->nested_calls_};
    environment.trace = &made->trace_;
    OPFORGE_RETURN_IF_ERROR(made->preparer_.Start(made->kernels_.loaded(), &environment.call));
    *session = std::move(made);
    return OkStatus();
  }

  LocalSession(std::shared_ptr<const Graph> graph, const SessionOptions& options)
      : graph_(std::move(graph)), kernels_(graph_.get(), options) {}

  Status Prepare(const RunSpec& spec, Plan** plan) override {
    if (plans_.Find(spec, plan)) return OkStatus();
    // Compiling runs constructors, which may be slow, so it does not hold up other plans' runs.
    const std::lock_guard compiling(compile_mutex_);
    if (plans_.Find(spec, plan)) return OkStatus();
    auto program = std::make_shared<Program>();
    OPFORGE_RETURN_IF_ERROR(Program::Compile(*graph_, spec, &kernels_, &preparer_, program.get()));
    std::unique_ptr<Plan> made =
        IsSnapshot(spec) ? std::make_unique<SnapshotPlan>(
                               NewInlineExecutor(std::move(program), environment_), gate())
                         : new_executor_(std::move(program), environment_);
    *plan = plans_.Add(spec, std::move(made));
    return OkStatus();
  }

  Status Assign(std::vector<Assignment> assignments) override {
    Values values;
    OPFORGE_RETURN_IF_ERROR(Ready(std::move(assignments), &values));
    const host::VariableGate::Closed closed(gate());
    std::vector<std::unique_lock<std::mutex>> locks;
    for (const auto& [variable, value] : values) locks.emplace_back(variable->mutex);
    for (auto& [variable, value] : values) std::swap(variable->value, value);
    return OkStatus();
  }

  std::vector<Placement> ExplainPlacement() override {
    const std::lock_guard compiling(compile_mutex_);
    return kernels_.placer().Explain();
  }

  const Graph& graph() const override { return *graph_; }
  Trace& trace() override { return trace_; }

 private:
  using Values = std::map<host::Variable*, Tensor>;  // By address: the order to lock them in.

  host::VariableGate* gate() const { return &environment_.call.resources->gate(); }

  // Brings each value to its variable's device. Only a node's kernel knows which variable it is.
  Status Ready(std::vector<Assignment> assignments, Values* values) {
    std::vector<const Node*> nodes;
    nodes.reserve(assignments.size());
    for (const Assignment& assignment : assignments) nodes.push_back(assignment.variable);
    const std::lock_guard compiling(compile_mutex_);
    OPFORGE_RETURN_IF_ERROR(kernels_.Add(nodes));  // All at once, as placing goes over the graph.
    for (auto& [node, value] : assignments) {
      const host::Kernel& kernel = kernels_.Of(node);
      OF_Tensor reference = {};
      OPFORGE_RETURN_IF_ERROR(host::Call(environment_.call).Run(kernel, nullptr, &reference));
      OPFORGE_RETURN_IF_ERROR(
          kernel.node().Blame(host::BringTo(kernel.output_memory(0), {}, &value)));
      (*values)[static_cast<host::Variable*>(reference.data)] = std::move(value);
    }
    return OkStatus();
  }

  const std::shared_ptr<const Graph> graph_;
  ExecutorMaker new_executor_ = nullptr;
  host::Resources resources_;
  Trace trace_;
  ExecutorEnvironment environment_;

  std::mutex compile_mutex_;
  KernelSet kernels_;
  const binding::NestedCalls nested_calls_{[this] { return kernels_.loaded(); }};
  Preparer preparer_;
  PlanCache plans_;
};

const SessionFactory::Registrar kRegistrar("", &LocalSession::New);

}  // namespace
}  // namespace opforge::runtime
