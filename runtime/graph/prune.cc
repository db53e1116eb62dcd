#include "runtime/graph/prune.h"

#include <utility>

#include "opforge/base/errors.h"

namespace opforge::runtime {
namespace {

template <typename T>
Status CheckAll(const Graph& graph, const char* what, Span<T> items) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (const Status status = graph.Check(items[i]); !status.ok())
      return errors::InContext(status, what, " ", i);
  }
  return OkStatus();
}

}  // namespace

Status Subgraph::Prune(const Graph& graph, const RunSpec& spec, Subgraph* subgraph) {
  OPFORGE_RETURN_IF_ERROR(CheckAll(graph, "feed", spec.feeds));
  OPFORGE_RETURN_IF_ERROR(CheckAll(graph, "fetch", spec.fetches));
  OPFORGE_RETURN_IF_ERROR(CheckAll(graph, "target", spec.targets));
  for (Output feed : spec.feeds) {
    if (!subgraph->feeds_.emplace(feed, subgraph->feeds_.size()).second) {
      return errors::InvalidArgument("'", feed, "' is fed twice");
    }
  }

  // The list of nodes is also the queue of those whose inputs are still to be visited.
  std::vector<const Node*>& nodes = subgraph->nodes_;
  std::vector<uint32_t>& positions = subgraph->positions_;
  positions.assign(graph.num_nodes(), 0);
  const auto need_node = [&](const Node* node) {
    if (positions[node->id] != 0 || subgraph->IsWhollyFed(node)) return;
    positions[node->id] = 1;
    nodes.push_back(node);
  };
  for (Output fetch : spec.fetches) {
    if (subgraph->FeedOf(fetch) < 0) need_node(fetch.node);
  }
  for (const Node* target : spec.targets) need_node(target);
  for (size_t next = 0; next < nodes.size();) {
    const Node* node = nodes[next++];
    for (int i = 0; i < node->op->num_inputs; ++i) {
      const Output input = node->inputs[i];
      if (subgraph->FeedOf(input) < 0) {
        need_node(input.node);
      } else if (node->op->input_argument(i).is_ref) {
        return node->op->Blame(errors::InvalidArgument("input '", node->op->InputName(i),
                                                       "' must be a variable, so '", input,
                                                       "' cannot be fed in this run"));
      }
    }
    for (const Node* control : node->control_inputs) need_node(control);
  }

  SortById(&nodes);
  for (uint32_t i = 0; i < nodes.size(); ++i) positions[nodes[i]->id] = i + 1;
  return OkStatus();
}

void Subgraph::Replace(std::vector<const Node*> nodes) {
  for (const Node* node : nodes_) positions_[node->id] = 0;
  nodes_ = std::move(nodes);
  for (uint32_t i = 0; i < nodes_.size(); ++i) positions_[nodes_[i]->id] = i + 1;
}

bool Subgraph::IsWhollyFed(const Node* node) const {
  for (int i = 0; i < node->op->num_outputs; ++i) {
    if (FeedOf({node, i}) < 0) return false;
  }
  return node->op->num_outputs > 0;
}

}  // namespace opforge::runtime
