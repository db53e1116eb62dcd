// GradientLog: what plugins' gradient functions have added to a graph, so that a session can tell
// whether those nodes still belong to the version of the op that it runs.

#ifndef OPFORGE_RUNTIME_GRAPH_GRADIENT_LOG_H_
#define OPFORGE_RUNTIME_GRAPH_GRADIENT_LOG_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "framework/binding/gradient_trace.h"
#include "runtime/graph/node.h"

namespace opforge::runtime {

// One call of the gradient function of a node's op.
struct TracedGradient {
  // Calls the gradient function of `version`, which is a version of the node's op.
  Status Trace(const host::Snapshot& ops, const host::BoundOp& version,
               binding::GradientTrace* result) const;
  // Fails unless `trace` is also the gradient of `running`, the version that a session runs.
  Status CheckBelongsTo(const host::Snapshot& ops, const host::BoundOp& running) const;

  const Node* node = nullptr;
  std::vector<uint8_t> has_output_gradient;
  std::vector<uint8_t> needs_gradient;
  std::shared_ptr<const host::Op> op;  // The version that gave `trace`.
  binding::GradientTrace trace;
};

// One call of AddGradients.
struct BackwardPass {
  // The ids of the nodes that it added are in [first_node, end_node).
  int64_t first_node = 0;
  int64_t end_node = 0;
  std::vector<TracedGradient> gradients;  // Only of ops that can be reloaded.
};

// Safe to use from many threads.
class GradientLog {
 public:
  void Add(BackwardPass pass);
  std::vector<std::shared_ptr<const BackwardPass>> passes() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const BackwardPass>> passes_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_GRADIENT_LOG_H_
