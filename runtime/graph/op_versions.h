// OpVersions: which version of its op each node runs in one session.

#ifndef OPFORGE_RUNTIME_GRAPH_OP_VERSIONS_H_
#define OPFORGE_RUNTIME_GRAPH_OP_VERSIONS_H_

#include <memory>
#include <unordered_map>
#include <utility>

#include "framework/host/bound_op.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"
#include "runtime/graph/node.h"

namespace opforge::runtime {

class OpVersions {
 public:
  explicit OpVersions(std::shared_ptr<const host::Snapshot> loaded) : loaded_(std::move(loaded)) {}

  const host::Snapshot& loaded() const { return *loaded_; }
  const std::shared_ptr<const host::Snapshot>& snapshot() const { return loaded_; }

  // The node's op as it was when the node was added or as it is in the snapshot, whichever is
  // later. After a failure, `op` is the former.
  Status Find(const Node& node, std::shared_ptr<const host::BoundOp>* op);

  // Fails if any of `nodes` is part of a gradient that belongs to another version of an op than the
  // one that Find gives.
  Status CheckGradients(const Graph& graph, Span<const Node*> nodes);

 private:
  const std::shared_ptr<const host::Snapshot> loaded_;
  std::unordered_map<const Node*, std::shared_ptr<const host::BoundOp>> rebound_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_OP_VERSIONS_H_
