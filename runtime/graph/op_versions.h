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

  // Finds the newer of two versions of the node's op: the version that the node was added with, and
  // the version in the snapshot. After a failure, `op` is the version that the node was added with.
  Status Find(const Node& node, std::shared_ptr<const host::BoundOp>* op);

  // Fails if any of `nodes` is part of a gradient that was built for a different version of an op
  // than Find returns.
  Status CheckGradients(const Graph& graph, Span<const Node*> nodes);

 private:
  const std::shared_ptr<const host::Snapshot> loaded_;
  std::unordered_map<const Node*, std::shared_ptr<const host::BoundOp>> rebound_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_OP_VERSIONS_H_
