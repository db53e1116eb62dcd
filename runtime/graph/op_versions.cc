#include "runtime/graph/op_versions.h"

#include <algorithm>

#include "opforge/base/errors.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {
namespace {

bool CanStandIn(const host::BoundOp& op, const Node& node) {
  if (op.num_outputs != node.op->num_outputs) return false;
  for (int i = 0; i < op.num_outputs; ++i) {
    const Output output = {&node, i};
    if (op.output_type(i) != output.dtype() || op.output_argument(i).is_ref != output.is_ref()) {
      return false;
    }
  }
  for (int i = 0; i < op.num_inputs; ++i) {
    if (op.input_argument(i).is_ref && !node.inputs[i].is_ref()) return false;
  }
  return true;
}

}  // namespace

Status OpVersions::Find(const Node& node, std::shared_ptr<const host::BoundOp>* op) {
  *op = node.op;
  const auto found = loaded_->VersionOf(*node.op->registered());
  if (found == nullptr || found->generation <= node.op->registered()->generation) return OkStatus();
  if (rebound_.count(&node) == 0) {
    std::shared_ptr<const host::BoundOp> newer;
    OPFORGE_RETURN_IF_ERROR(node.op->Rebind(found, &newer));
    if (!CanStandIn(*newer, node)) {
      return node.op->Blame(
          errors::FailedPrecondition("the op's library was reloaded with other arguments since the "
                                     "node was added: build the graph again"));
    }
    rebound_.emplace(&node, std::move(newer));
  }
  *op = rebound_.at(&node);
  return OkStatus();
}

Status OpVersions::CheckGradients(const Graph& graph, Span<const Node*> nodes) {
  for (const std::shared_ptr<const BackwardPass>& pass : graph.gradient_log().passes()) {
    const auto is_of_pass = [&](const Node* node) {
      return node->id >= pass->first_node && node->id < pass->end_node;
    };
    if (std::none_of(nodes.begin(), nodes.end(), is_of_pass)) continue;
    for (const TracedGradient& gradient : pass->gradients) {
      std::shared_ptr<const host::BoundOp> running;
      OPFORGE_RETURN_IF_ERROR(Find(*gradient.node, &running));
      OPFORGE_RETURN_IF_ERROR(gradient.CheckBelongsTo(*loaded_, *running));
    }
  }
  return OkStatus();
}

}  // namespace opforge::runtime
