// The session that runs a graph in this process.

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "framework/host/kernel.h"
#include "framework/host/resources.h"
#include "runtime/device/device.h"
#include "runtime/graph/place.h"
#include "runtime/session/executor.h"
#include "runtime/session/program.h"
#include "runtime/session/session.h"

namespace opforge::runtime {
namespace {

// A RunSpec that owns its lists.
struct PlanKey {
  operator RunSpec() const { return {feeds, fetches, targets}; }

  std::vector<Output> feeds;
  std::vector<Output> fetches;
  std::vector<const Node*> targets;
};

// Orders specs by their bytes, which have no padding, so that a look-up allocates nothing.
struct SpecOrder {
  using is_transparent = void;

  template <typename T>
  static std::string_view Bytes(Span<T> items) {
    return {reinterpret_cast<const char*>(items.begin()),
            reinterpret_cast<uintptr_t>(items.end()) - reinterpret_cast<uintptr_t>(items.begin())};
  }
  bool operator()(const RunSpec& a, const RunSpec& b) const {
    return std::tuple(Bytes(a.fetches), Bytes(a.targets), Bytes(a.feeds)) <
           std::tuple(Bytes(b.fetches), Bytes(b.targets), Bytes(b.feeds));
  }
};

bool HasSameOutputs(const host::BoundOp& a, const host::BoundOp& b) {
  if (a.num_outputs != b.num_outputs) return false;
  for (int i = 0; i < a.num_outputs; ++i) {
    if (a.output_type(i) != b.output_type(i) ||
        a.output_argument(i).is_ref != b.output_argument(i).is_ref)
      return false;
  }
  return true;
}

class LocalSession final : public Session {
 public:
  static Status New(std::shared_ptr<const Graph> graph, const SessionOptions& options,
                    std::unique_ptr<Session>* session) {
    auto made = std::make_unique<LocalSession>(std::move(graph));
    ExecutorEnvironment& environment = made->environment_;
    OPFORGE_RETURN_IF_ERROR(
        ExecutorFactory::Find("executor", options.executor.empty() ? "parallel" : options.executor,
                              &made->new_executor_));
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(options.num_threads, &environment.pool));
    OPFORGE_RETURN_IF_ERROR(FindDevices({"localhost", 0, "", -1}, &made->devices_));
    environment.call = {environment.pool->threads(), &made->resources_,
                        made->devices_.front()->full_name()};
    environment.trace = &made->trace_;
    *session = std::move(made);
    return OkStatus();
  }

  explicit LocalSession(std::shared_ptr<const Graph> graph)
      : graph_(std::move(graph)), ops_(graph_->registry().snapshot()) {}

  Status Prepare(const RunSpec& spec, Plan** plan) override {
    if (FindPlan(spec, plan)) return OkStatus();
    // Compiling runs constructors, which may be slow, so it does not hold up other plans' runs.
    const std::lock_guard compiling(compile_mutex_);
    if (FindPlan(spec, plan)) return OkStatus();
    auto program = std::make_shared<Program>();
    const auto kernel_of = [this](const Node& node, const host::Kernel** kernel) {
      return KernelOf(node, kernel);
    };
    OPFORGE_RETURN_IF_ERROR(Program::Compile(*graph_, spec, kernel_of, program.get()));
    std::unique_ptr<Plan> made = new_executor_(std::move(program), environment_);
    PlanKey key = {{spec.feeds.begin(), spec.feeds.end()},
                   {spec.fetches.begin(), spec.fetches.end()},
                   {spec.targets.begin(), spec.targets.end()}};
    const std::unique_lock lock(plans_mutex_);
    *plan = plans_.emplace(std::move(key), std::move(made)).first->second.get();
    return OkStatus();
  }

  Status Assign(std::vector<Assignment> assignments) override {
    std::map<host::Variable*, Tensor> values;  // By address, which is the order to lock them in.
    for (Assignment& assignment : assignments) {
      host::Variable* variable = nullptr;
      OPFORGE_RETURN_IF_ERROR(VariableOf(*assignment.variable, &variable));
      values[variable] = std::move(assignment.value);
    }
    std::vector<std::unique_lock<std::mutex>> locks;
    for (const auto& [variable, value] : values) locks.emplace_back(variable->mutex);
    for (auto& [variable, value] : values) std::swap(variable->value, value);
    return OkStatus();
  }

  const Graph& graph() const override { return *graph_; }
  Trace& trace() override { return trace_; }

 private:
  // Only the node's kernel knows which variable it stands for.
  Status VariableOf(const Node& node, host::Variable** variable) {
    const std::lock_guard compiling(compile_mutex_);
    const host::Kernel* kernel = nullptr;
    OPFORGE_RETURN_IF_ERROR(KernelOf(node, &kernel));
    OF_Tensor reference = {};
    OPFORGE_RETURN_IF_ERROR(host::Call(environment_.call).Run(*kernel, nullptr, &reference));
    *variable = static_cast<host::Variable*>(reference.data);
    return OkStatus();
  }

  bool FindPlan(const RunSpec& spec, Plan** plan) {
    const std::shared_lock lock(plans_mutex_);
    const auto found = plans_.find(spec);
    if (found != plans_.end()) *plan = found->second.get();
    return found != plans_.end();
  }

  Status KernelOf(const Node& node, const host::Kernel** kernel) {
    if (node.id >= kernels_.size()) kernels_.resize(graph_->num_nodes());
    if (kernels_[node.id] == nullptr) {
      std::shared_ptr<const host::BoundOp> op;
      const Device* device = nullptr;
      OPFORGE_RETURN_IF_ERROR(CurrentVersion(node, &op));
      OPFORGE_RETURN_IF_ERROR(Place(*op, node.device, devices_, &device));
      OPFORGE_RETURN_IF_ERROR(
          host::Kernel::Create(std::move(op), device->name().type, &kernels_[node.id]));
    }
    *kernel = kernels_[node.id].get();
    return OkStatus();
  }

  // The node's op as it was when the node was added or when the session was made, whichever is
  // later.
  Status CurrentVersion(const Node& node, std::shared_ptr<const host::BoundOp>* op) const {
    *op = node.op;
    const auto found = ops_->ops.find(node.op->def().name);
    if (found == ops_->ops.end() || found->second->generation <= node.op->registered()->generation)
      return OkStatus();
    OPFORGE_RETURN_IF_ERROR(node.op->Rebind(found->second, op));
    bool fits = HasSameOutputs(**op, *node.op);
    for (int i = 0; fits && i < node.op->num_inputs; ++i)
      fits = !(*op)->input_argument(i).is_ref || node.inputs[i].is_ref();
    if (fits) return OkStatus();
    return node.op->Blame(
        errors::FailedPrecondition("the op's library was reloaded with other arguments since the "
                                   "node was added: build the graph again"));
  }

  const std::shared_ptr<const Graph> graph_;
  const std::shared_ptr<const host::Snapshot> ops_;
  ExecutorFactory::Factories::mapped_type new_executor_ = nullptr;
  Devices devices_;
  host::Resources resources_;
  Trace trace_;
  ExecutorEnvironment environment_;

  std::mutex compile_mutex_;
  std::vector<std::unique_ptr<host::Kernel>> kernels_;  // By node id, and shared by all plans.

  std::shared_mutex plans_mutex_;
  std::map<PlanKey, std::unique_ptr<Plan>, SpecOrder> plans_;
};

const SessionFactory::Registrar kRegistrar("", &LocalSession::New);

}  // namespace
}  // namespace opforge::runtime
