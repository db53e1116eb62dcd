#include "distributed/master/planner.h"

#include <algorithm>
#include <utility>

#include "distributed/graph_bytes.h"
#include "distributed/plugins.h"
#include "opforge/base/errors.h"
#include "runtime/files/saved_graph.h"

namespace opforge::distributed {

Planner::Planner(const Task& master, bool soft_placement)
    : master_(master),
      ops_(Pin(*master.ops)),
      placer_(&graph_, &devices_, &versions_, soft_placement),
      opened_(master.cluster.tasks.size()) {}

void Planner::AddTask(int task, wire::Opened opened) {
  const runtime::DeviceName& name = master_.cluster.tasks[task].name;
  const runtime::Device* cpu =
      &devices_.all.emplace_back(runtime::DeviceName{name.job, name.task, "CPU", 0});
  tasks_[cpu] = {task, cpu};
  for (const std::string& text : opened.devices()) {
    runtime::DeviceName device;
    if (runtime::DeviceName::Parse(text, &device).ok() && name.Matches(device) &&
        device.type != "CPU") {
      tasks_[&devices_.all.emplace_back(device)] = {task, cpu};
    }
  }
  opened_[task] = std::move(opened);
}

// After a failure the client sends the same nodes again, of which some may be here.
Status Planner::Extend(const Message& request) {
  if (request.tensors.empty()) return OkStatus();
  runtime::GraphFile file;
  OPFORGE_RETURN_IF_ERROR(UnpackGraph(request.tensors[0], &file));
  const int64_t known = graph_.num_nodes() - request.envelope.prepare().first_node();
  if (known < 0 || known > static_cast<int64_t>(file.nodes.size())) return Unexpected(request);
  file.nodes.erase(file.nodes.begin(), file.nodes.begin() + known);
  return errors::InContext(runtime::ExtendGraph(std::move(file), &graph_), master_.self(),
                           " cannot take the graph");
}

Status Planner::Plan(const Message& request, Route* route, std::vector<PieceGraph>* graphs,
                     wire::Prepared* prepared) {
  if (num_plans_ >= kMaxPlans) {
    return errors::ResourceExhausted("the session has prepared ", kMaxPlans, " different runs. ",
                                     "Build the graph before the loop, and feed what changes");
  }
  OPFORGE_RETURN_IF_ERROR(Extend(request));
  const wire::Prepare& wanted = request.envelope.prepare();
  std::vector<runtime::Output> feeds, fetches;
  std::vector<const runtime::Node*> targets;
  for (const auto& feed : wanted.feeds()) feeds.push_back({graph_.node(feed.node()), feed.index()});
  for (const auto& fetch : wanted.fetches())
    fetches.push_back({graph_.node(fetch.node()), fetch.index()});
  for (const uint32_t target : wanted.targets()) targets.push_back(graph_.node(target));
  const runtime::RunSpec spec = {feeds, fetches, targets};

  runtime::Subgraph subgraph;
  OPFORGE_RETURN_IF_ERROR(runtime::Subgraph::Prune(graph_, spec, &subgraph));
  OPFORGE_RETURN_IF_ERROR(placer_.Place(subgraph.nodes()));
  for (const runtime::Node* node : subgraph.nodes()) {
    const runtime::Device& device = placer_.DeviceOf(node);
    // Of a task that was not reached, there is a better thing to say than that it lacks a plugin.
    if (const wire::Opened& task = opened_[tasks_.at(&device).task]; !task.task().empty())
      OPFORGE_RETURN_IF_ERROR(CheckPlugins(*node->op, device.name().type, task));
  }

  prepared->set_plan(num_plans_++);
  CutIntoPieces(prepared->plan(), spec, subgraph, placer_, tasks_, route, graphs);
  for (runtime::Placement& placement : placer_.Explain()) {
    if (subgraph.PositionOf(placement.node) < 0) continue;
    wire::Prepared::Placement& row = *prepared->add_placements();
    row.set_node(placement.node->id);
    row.set_device(std::move(placement.device));
    row.set_reason(std::move(placement.reason));
  }
  return OkStatus();
}

}  // namespace opforge::distributed
