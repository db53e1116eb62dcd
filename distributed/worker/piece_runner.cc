#include "distributed/worker/piece_runner.h"

#include <utility>

#include "distributed/graph_bytes.h"
#include "opforge/base/errors.h"
#include "runtime/files/saved_graph.h"

namespace opforge::distributed {
namespace {

// Ties a run to its step: whichever fails ends the other, so that no Recv is left waiting.
struct Watch {
  static int32_t ShouldStop(void* user) {
    const auto& self = *static_cast<Watch*>(user);
    if (const Status late = self.deadline.Check(); !late.ok()) self.step->Abort(late);
    return self.step->failure().ok() ? 0 : 1;
  }
  static void OnFailure(void* user, const Status& failure) {
    static_cast<Watch*>(user)->step->Abort(failure);
  }

  Step* step;
  const Deadline& deadline;
};

}  // namespace

Status PieceRunner::Compile(const Message& request, const host::Registry* ops,
                            const runtime::SessionOptions& options, std::map<int64_t, Peer> peers) {
  if (request.tensors.size() != 1) return Unexpected(request);
  runtime::GraphFile file;
  OPFORGE_RETURN_IF_ERROR(UnpackGraph(request.tensors[0], &file));
  std::shared_ptr<runtime::Graph> graph;
  OPFORGE_RETURN_IF_ERROR(runtime::ImportGraph(std::move(file), ops, &graph));

  const wire::RegisterGraph& piece = request.envelope.register_graph();
  std::vector<runtime::Output> feeds;
  std::vector<const runtime::Node*> targets;
  for (const std::string& name : piece.feeds())
    OPFORGE_RETURN_IF_ERROR(graph->FindOutput(name, &feeds.emplace_back()));
  for (const std::string& name : piece.fetches())
    OPFORGE_RETURN_IF_ERROR(graph->FindOutput(name, &fetches_.emplace_back()));
  for (const std::string& name : piece.targets())
    OPFORGE_RETURN_IF_ERROR(graph->FindNode(name, &targets.emplace_back()));
  num_feeds_ = feeds.size();
  peers_ = std::move(peers);
  OPFORGE_RETURN_IF_ERROR(runtime::NewSession(std::move(graph), options, &session_));
  return session_->Prepare({feeds, fetches_, targets}, &plan_);
}

Status PieceRunner::Run(uint64_t id, Step* step, const Deadline& deadline,
                        std::vector<Tensor>* tensors) const {
  const RunningStep running(step, [this, id](int64_t task, int64_t key, const Tensor& tensor) {
    return Send(id, task, key, tensor);
  });
  std::vector<Tensor> feeds = std::move(*tensors);
  feeds.emplace(feeds.begin(), DT_INT64, TensorShape())->scalar<int64_t>()() = running.handle();
  if (feeds.size() != num_feeds_)
    return errors::InvalidArgument("the piece has ", num_feeds_, " feeds, but got ", feeds.size());
  OPFORGE_RETURN_IF_ERROR(step->failure());

  tensors->assign(fetches_.size(), Tensor());
  Watch watch = {step, deadline};
  const Status status =
      plan_->Run(&feeds[0].abi(), tensors->empty() ? nullptr : &(*tensors)[0].abi(),
                 {Watch::ShouldStop, &watch, Watch::OnFailure, /*gives_up_feeds=*/true});
  if (status.ok()) return OkStatus();
  step->Abort(status);
  return step->failure();  // The cause, and not what a Recv made of it.
}

Status PieceRunner::Assign(std::vector<Tensor> values) const {
  if (values.size() != fetches_.size())
    return errors::InvalidArgument(values.size(), " values came for ", fetches_.size(),
                                   " variables");
  std::vector<runtime::Assignment> assignments;
  for (size_t i = 0; i < values.size(); ++i) {
    const runtime::Output variable = fetches_[i];
    if (!variable.node->is_variable() || variable.dtype() != values[i].dtype())
      return errors::InvalidArgument("'", variable, "' cannot be assigned ", values[i]);
    assignments.push_back({variable.node, std::move(values[i])});
  }
  return session_->Assign(std::move(assignments));
}

Status PieceRunner::Send(uint64_t id, int64_t task, int64_t key, const Tensor& tensor) const {
  const auto peer = peers_.find(task);
  if (peer == peers_.end()) return errors::InvalidArgument("task ", task, " is not a peer");
  Message message = {{}, {tensor}};
  message.envelope.mutable_deliver()->set_step(id);
  message.envelope.mutable_deliver()->set_key(key);
  if (peer->second.link->Send(std::move(message))) return OkStatus();
  return errors::Unavailable("lost ", peer->second.name, ": ", peer->second.loss.get().message());
}

}  // namespace opforge::distributed
