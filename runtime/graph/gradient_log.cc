#include "runtime/graph/gradient_log.h"

#include <algorithm>
#include <utility>

#include "framework/host/spec/attrs.h"
#include "opforge/base/errors.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {
namespace {

using Step = binding::GradientTrace::Step;

// Whether the node that was added for `added` does what `wanted` asks for. A session runs a node in
// a newer version of its op than the node was made with, but never in an older one.
bool CanServeAs(const Step& added, const Step& wanted, bool is_session_newer) {
  if (added.inputs != wanted.inputs || added.op->def().name != wanted.op->def().name) return false;
  if (!is_session_newer && &added.op->def() != &wanted.op->def()) return false;
  std::shared_ptr<const host::BoundOp> rebound;
  if (!added.op->Rebind(wanted.op->registered(), &rebound).ok()) return false;
  for (int i = 0; i < static_cast<int>(wanted.op->def().attrs.size()); ++i) {
    if (!host::SameAttr(rebound->attr(i), wanted.op->attr(i))) return false;
  }
  return true;
}

}  // namespace

Status TracedGradient::Trace(const host::Snapshot& ops, const host::BoundOp& version,
                             binding::GradientTrace* result) const {
  std::vector<binding::KnownInput> known;
  known.reserve(node->inputs.size());
  for (Output input : node->inputs) known.push_back(WhatIsKnown(input));
  return binding::TraceGradient(
      ops, version, {known, node->output_shapes, has_output_gradient, needs_gradient}, result);
}

Status TracedGradient::CheckBelongsTo(const host::Snapshot& ops,
                                      const host::BoundOp& running) const {
  if (&running.def() == &op->def()) return OkStatus();
  const bool is_session_newer = running.registered()->generation > op->generation;
  const auto can_serve = [&](const Step& added, const Step& wanted) {
    return CanServeAs(added, wanted, is_session_newer);
  };
  binding::GradientTrace wanted;
  if (Trace(ops, running, &wanted).ok() && wanted.gradients == trace.gradients &&
      std::equal(trace.steps.begin(), trace.steps.end(), wanted.steps.begin(), wanted.steps.end(),
                 can_serve)) {
    return OkStatus();
  }
  return running.Blame(errors::FailedPrecondition(
      is_session_newer
          ? "the op's library was reloaded with another gradient since the graph's gradient nodes "
            "were added: add the gradients again"
          : "this session runs the op as it was before its library was reloaded, but the graph's "
            "gradient nodes were added afterwards: make a new session"));
}

void GradientLog::Add(BackwardPass pass) {
  if (pass.gradients.empty()) return;
  const std::lock_guard lock(mutex_);
  passes_.push_back(std::make_shared<const BackwardPass>(std::move(pass)));
}

std::vector<std::shared_ptr<const BackwardPass>> GradientLog::passes() const {
  const std::lock_guard lock(mutex_);
  return passes_;
}

}  // namespace opforge::runtime
