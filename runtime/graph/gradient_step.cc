#include "runtime/graph/gradient_step.h"

#include <utility>

#include "framework/binding/gradient_trace.h"
#include "runtime/graph/node_writer.h"

namespace opforge::runtime {

std::vector<Output> AddOpGradient(Graph* graph, const host::Snapshot& ops, const BackwardStep& step,
                                  BackwardPass* pass) {
  const std::shared_ptr<const host::BoundOp> version = binding::NewestVersion(ops, step.node->op);
  TracedGradient call = {step.node,
                         {},
                         {step.needs_gradient.begin(), step.needs_gradient.end()},
                         version->registered(),
                         {}};
  for (Output gradient : step.output_gradients)
    call.has_output_gradient.push_back(gradient.node != nullptr);
  ThrowIfError(call.Trace(ops, *version, &call.trace));
  const binding::GradientTrace& trace = call.trace;
  if (!call.op->definition.library->digest.empty()) pass->gradients.push_back(call);

  std::vector<Output> tensors;
  for (Span<Output> part : {step.inputs, step.outputs, step.output_gradients}) {
    tensors.insert(tensors.end(), part.begin(), part.end());
  }
  const auto look_up = [&](const std::vector<int32_t>& numbers) {
    std::vector<Output> found;
    found.reserve(numbers.size());
    for (int32_t number : numbers) {
      found.push_back(number == binding::GradientTrace::kNone ? Output() : tensors[number]);
    }
    return found;
  };
  const NodeWriter writer = NodeWriter(graph, step.scope).On(step.device);
  for (const binding::GradientTrace::Step& traced : trace.steps) {
    const Node* added = writer.Like(*traced.op, look_up(traced.inputs));
    for (int i = 0; i < added->op->num_outputs; ++i) tensors.push_back({added, i});
  }
  return look_up(trace.gradients);
}

}  // namespace opforge::runtime
