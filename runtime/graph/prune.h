// Finding the part of a graph that a run needs.

#ifndef OPFORGE_RUNTIME_GRAPH_PRUNE_H_
#define OPFORGE_RUNTIME_GRAPH_PRUNE_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {

// What a run is given, and what it is asked for.
struct RunSpec {
  Span<Output> feeds;
  Span<Output> fetches;
  Span<const Node*> targets;
};

class Subgraph {
 public:
  // Checks the spec against the graph. A node is not needed if all its outputs are fed.
  static Status Prune(const Graph& graph, const RunSpec& spec, Subgraph* subgraph);

  // Returns the nodes in execution order.
  const std::vector<const Node*>& nodes() const { return nodes_; }

  // Replaces the nodes with those that a rewrite has left, in the same order. A new node may stand
  // in for the graph's node with the same id. Edges still lead to the original, and PositionOf
  // accepts either node.
  void Replace(std::vector<const Node*> nodes);

  // An index into the spec's feeds, or -1.
  int FeedOf(Output output) const {
    const auto found = feeds_.find(output);
    return found == feeds_.end() ? -1 : found->second;
  }

  // An index into nodes(), or -1.
  int64_t PositionOf(const Node* node) const { return int64_t{positions_[node->id]} - 1; }

 private:
  bool IsWhollyFed(const Node* node) const;

  std::vector<const Node*> nodes_;
  std::unordered_map<Output, int, OutputHash> feeds_;
  std::vector<uint32_t> positions_;  // By id, counting from 1.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_PRUNE_H_
