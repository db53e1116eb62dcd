// Partition: cutting a run at the edges between places, and mending each cut with a Send and a
// Recv.
//
// A place is a device's memory within one process, and a task within a cluster.

#ifndef OPFORGE_RUNTIME_GRAPH_PARTITION_H_
#define OPFORGE_RUNTIME_GRAPH_PARTITION_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "runtime/device/device.h"
#include "runtime/graph/prune.h"

namespace opforge::runtime {

// Tells which place holds each part of a run. A place is identified by a device, or by null for a
// caller that is in none of the other places.
class Places {
 public:
  virtual const Device* OfOutput(Output tensor) const = 0;  // `tensor` must not be fed.
  virtual const Device* OfInput(const Node* node, int index) const = 0;
  // A control edge is cut if its two nodes are in different places.
  virtual const Device* OfNode(const Node* node) const = 0;
  virtual const Device* OfFeeds() const = 0;
  virtual const Device* OfFetches() const = 0;

 protected:
  ~Places() = default;
};

// Moves one tensor to one place, for all its readers there.
struct SendRecv {
  static constexpr int64_t kControl = -1;

  Output tensor;  // If the index is kControl, the pair only signals that the node has run.
  const Device* from;
  const Device* to;
  // The position in the subgraph of the tensor's first reader, or the end for a fetch. The pair
  // must come after the tensor's node and before that reader.
  size_t needed_at;
  // For a variable, the nodes before `needed_at` that may change it. The Send must wait for them,
  // so that no reader sees an older value than it would without partitioning. Each change needs a
  // new pair.
  std::vector<const Node*> after;
};

class Partition {
 public:
  // Cuts nothing.
  Partition() = default;
  // No Ref input is cut: a variable is placed with the nodes that change it.
  Partition(const Subgraph& subgraph, Span<Output> fetches, const Places& places);

  // In the order of `needed_at`.
  const std::vector<SendRecv>& pairs() const { return pairs_; }

  // These return the index of the pair that serves an edge, or -1 if the edge is not cut.
  int64_t PairOfInput(const Node* node, int index) const { return PairOf(node, index); }
  int64_t PairOfControlInput(const Node* node, int index) const { return PairOf(node, ~index); }
  int64_t PairOfFetch(int index) const { return PairOf(nullptr, index); }

 private:
  int64_t PairOf(const Node* reader, int index) const;

  std::vector<SendRecv> pairs_;
  std::map<std::pair<const Node*, int>, int64_t> edges_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_PARTITION_H_
