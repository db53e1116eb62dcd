#include "distributed/remote_session.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "distributed/deadline.h"
#include "distributed/forks.h"
#include "distributed/graph_bytes.h"
#include "distributed/plugins.h"
#include "distributed/transport/caller.h"
#include "framework/host/device_tensors.h"
#include "framework/host/variable_gate.h"
#include "runtime/files/saved_graph.h"
#include "runtime/session/plan_cache.h"
#include "runtime/session/slots.h"

namespace opforge::distributed {
namespace {

using runtime::Node;
using runtime::Output;

constexpr std::chrono::milliseconds kStopCheckInterval{10};

// Tasks cannot take changes back. So a step that changes several variables has this long to finish
// after its caller has asked to stop it.
constexpr double kSecondsToFinishChanges = 10;

class RemotePlan final : public runtime::Plan {
 public:
  RemotePlan(const runtime::RunSpec& spec, int64_t num_changes, wire::Run run, Caller* master,
             std::shared_ptr<host::VariableGate> gate, runtime::Trace* trace)
      : feeds_(spec.feeds.begin(), spec.feeds.end()),
        fetches_(spec.fetches.begin(), spec.fetches.end()),
        is_snapshot_(runtime::IsSnapshot(spec)),
        changes_several_(num_changes > 1),
        run_(std::move(run)),
        master_(master),
        gate_(std::move(gate)),
        trace_(trace) {}

  Status Run(const OF_Tensor* feeds, OF_Tensor* fetches,
             const runtime::RunOptions& options) override {
    if ((feeds == nullptr && !feeds_.empty()) || (fetches == nullptr && !fetches_.empty()))
      return errors::InvalidArgument("the feeds or the fetches are null");
    const runtime::Trace::Interval interval(trace_->IfOn(), nullptr);
    Message message;
    for (size_t i = 0; i < feeds_.size(); ++i) {
      const Tensor& value = Tensor::FromAbi(feeds[i]);
      OPFORGE_RETURN_IF_ERROR(runtime::CheckFeed(feeds_[i], value, /*may_be_on_device=*/true));
      OPFORGE_RETURN_IF_ERROR(host::BringTo(nullptr, {}, &message.tensors.emplace_back(value)));
    }
    *message.envelope.mutable_run() = run_;
    OPFORGE_RETURN_IF_ERROR(Ask(&message, options));
    if (message.tensors.size() != fetches_.size()) return Unexpected(message);
    for (size_t i = 0; i < fetches_.size(); ++i) {
      if (message.tensors[i].dtype() == fetches_[i].dtype()) continue;
      return errors::FailedPrecondition("'", fetches_[i], "' must have type ", fetches_[i].dtype(),
                                        ", but the cluster has ", message.tensors[i],
                                        ". Does another graph have a variable of that name?");
    }
    for (Tensor& tensor : message.tensors) new (fetches++) Tensor(std::move(tensor));
    return OkStatus();
  }

  // For a plan whose fetches are variables.
  Status Assign(std::vector<Tensor> values) {
    Message message = {{}, std::move(values)};
    *message.envelope.mutable_run() = run_;
    message.envelope.mutable_run()->set_assign(true);
    return Ask(&message, {});
  }

 private:
  // Replaces the request by its answer.
  Status Ask(Message* message, const runtime::RunOptions& options) {
    OPFORGE_RETURN_IF_ERROR(CheckNotForked());
    const Deadline deadline(run_.timeout_seconds());
    // Each task has a gate of its own. This one keeps the session's steps whole across tasks.
    std::optional<host::VariableGate::Closed> closed;
    if (is_snapshot_) closed.emplace(gate_.get());
    uint64_t call = 0;
    std::future<Message> answer = Send(std::move(*message), &call);
    std::optional<Deadline> time_to_finish;
    while (answer.wait_for(kStopCheckInterval) != std::future_status::ready) {
      Status stop = deadline.Check();
      if (!time_to_finish && !is_snapshot_ && options.should_stop != nullptr &&
          options.should_stop(options.user) != 0) {
        time_to_finish.emplace(kSecondsToFinishChanges);
      }
      if (time_to_finish && !(changes_several_ && time_to_finish->Check().ok()))
        stop = errors::Cancelled("the run was stopped");
      if (stop.ok()) continue;
      Message cancel;
      cancel.envelope.set_cancel_call(call);
      master_->Tell(std::move(cancel));
      return stop;
    }
    *message = answer.get();
    return message->failure();
  }

  // The answer leaves the gate, and not the caller's thread, whose signal handler may want to save.
  std::future<Message> Send(Message request, uint64_t* call) {
    if (!changes_several_) return master_->Call(std::move(request), call);
    const auto promise = std::make_shared<std::promise<Message>>();
    std::future<Message> future = promise->get_future();
    gate_->Enter();
    *call = master_->Call(std::move(request), [gate = gate_, promise](Message answer) {
      gate->Leave();
      promise->set_value(std::move(answer));
    });
    return future;
  }

  const std::vector<Output> feeds_;
  const std::vector<Output> fetches_;
  const bool is_snapshot_;
  const bool changes_several_;
  const wire::Run run_;
  Caller* const master_;
  const std::shared_ptr<host::VariableGate> gate_;
  runtime::Trace* const trace_;
};

void Write(Output output, wire::Prepare::Output* to) {
  to->set_node(output.node->id);
  to->set_index(output.index);
}

class RemoteSession final : public runtime::Session {
 public:
  RemoteSession(std::shared_ptr<const runtime::Graph> graph, const Target& target)
      : graph_(std::move(graph)),
        timeout_seconds_(target.timeout_seconds),
        master_(std::make_shared<Caller>("the master at " + target.master.text)),
        versions_(graph_->registry().snapshot()) {
    master_->Attach(Dial(target.master, target.tls, master_));
  }

  ~RemoteSession() override {
    if (CheckNotForked().ok()) master_->Lose(errors::Cancelled("the session was closed"));
  }

  Status Open(const runtime::SessionOptions& options) {
    Message request;
    wire::OpenSession& open = *request.envelope.mutable_open_session();
    open.set_release(OPFORGE_VERSION);
    open.set_executor(options.executor);
    open.set_num_threads(options.num_threads);
    open.set_soft_placement(options.soft_placement);
    const Message answer = master_->Call(std::move(request)).get();
    opened_ = answer.envelope.opened();
    return answer.failure();
  }

  Status Prepare(const runtime::RunSpec& spec, runtime::Plan** plan) override {
    if (plans_.Find(spec, plan)) return OkStatus();
    OPFORGE_RETURN_IF_ERROR(CheckNotForked());
    const std::lock_guard lock(mutex_);
    if (plans_.Find(spec, plan)) return OkStatus();
    runtime::Subgraph checked;
    OPFORGE_RETURN_IF_ERROR(runtime::Subgraph::Prune(*graph_, spec, &checked));
    OPFORGE_RETURN_IF_ERROR(versions_.CheckGradients(*graph_, checked.nodes()));

    Message request;
    wire::Prepare& prepare = *request.envelope.mutable_prepare();
    for (const Output feed : spec.feeds) Write(feed, prepare.add_feeds());
    for (const Output fetch : spec.fetches) Write(fetch, prepare.add_fetches());
    for (const Node* target : spec.targets) prepare.add_targets(target->id);
    prepare.set_first_node(nodes_sent_);
    const int64_t end = graph_->num_nodes();
    if (nodes_sent_ < end) OPFORGE_RETURN_IF_ERROR(PackNodes(end, &request.tensors.emplace_back()));

    const Message answer = master_->Call(std::move(request)).get();
    OPFORGE_RETURN_IF_ERROR(answer.failure());
    nodes_sent_ = end;
    for (const wire::Prepared::Placement& row : answer.envelope.prepared().placements()) {
      if (const Node* node = graph_->node(row.node()))
        placements_[node->id] = {node, row.device(), row.reason()};
    }
    wire::Run run;
    run.set_plan(answer.envelope.prepared().plan());
    run.set_timeout_seconds(timeout_seconds_);
    const int64_t num_changes =
        std::count_if(checked.nodes().begin(), checked.nodes().end(),
                      [](const Node* node) { return node->op->changes_variables(); });
    *plan = plans_.Add(
        spec, std::make_unique<RemotePlan>(spec, num_changes, run, master_.get(), gate_, &trace_));
    return OkStatus();
  }

  // At one moment in each task. Only the loss of a task midway can leave some unchanged.
  Status Assign(std::vector<runtime::Assignment> assignments) override {
    std::vector<Output> variables;
    std::vector<Tensor> values;
    for (runtime::Assignment& assignment : assignments) {
      variables.push_back({assignment.variable, 0});
      values.push_back(std::move(assignment.value));
    }
    runtime::Plan* plan = nullptr;
    OPFORGE_RETURN_IF_ERROR(Prepare({{}, variables, {}}, &plan));
    return static_cast<RemotePlan*>(plan)->Assign(std::move(values));
  }

  std::vector<runtime::Placement> ExplainPlacement() override {
    const std::lock_guard lock(mutex_);
    std::vector<runtime::Placement> all;
    all.reserve(placements_.size());
    for (const auto& [id, placement] : placements_) all.push_back(placement);
    return all;
  }

  const runtime::Graph& graph() const override { return *graph_; }
  runtime::Trace& trace() override { return trace_; }

 private:
  // Those before `end` that the master lacks.
  Status PackNodes(int64_t end, Tensor* bytes) {
    runtime::GraphFile file = {{}, runtime::kProducer};
    for (int64_t id = nodes_sent_; id < end; ++id) {
      const Node& node = *graph_->node(id);
      std::shared_ptr<const host::BoundOp> op;
      OPFORGE_RETURN_IF_ERROR(versions_.Find(node, &op));
      OPFORGE_RETURN_IF_ERROR(CheckPlugins(*op, "CPU", opened_));
      file.nodes.push_back(runtime::ExportNode(node, nullptr));
    }
    return PackGraph(file, bytes);
  }

  const std::shared_ptr<const runtime::Graph> graph_;
  const double timeout_seconds_;
  const std::shared_ptr<Caller> master_;
  const std::shared_ptr<host::VariableGate> gate_ = std::make_shared<host::VariableGate>();
  wire::Opened opened_;
  runtime::Trace trace_;
  runtime::PlanCache plans_;

  std::mutex mutex_;
  runtime::OpVersions versions_;
  int64_t nodes_sent_ = 0;
  std::map<uint32_t, runtime::Placement> placements_;
};

}  // namespace

Status NewRemoteSession(std::shared_ptr<const runtime::Graph> graph,
                        const runtime::SessionOptions& options,
                        std::unique_ptr<runtime::Session>* session) {
  OPFORGE_RETURN_IF_ERROR(CheckNotForked());
  Target target;
  OPFORGE_RETURN_IF_ERROR(Target::Parse(options.target, &target));
  auto made = std::make_unique<RemoteSession>(std::move(graph), target);
  OPFORGE_RETURN_IF_ERROR(made->Open(options));
  *session = std::move(made);
  return OkStatus();
}

}  // namespace opforge::distributed
