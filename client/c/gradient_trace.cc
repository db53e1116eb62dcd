#include "framework/binding/gradient_trace.h"

#include <deque>
#include <utility>
#include <vector>

#include "client/c/traces.h"
#include "framework/host/tensors.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

// A binding::GradientTrace as the C API shows it.
class TraceView : public OF_GradientTrace {
 public:
  explicit TraceView(binding::GradientTrace trace) : OF_GradientTrace{}, trace_(std::move(trace)) {
    for (const binding::GradientTrace::Step& step : trace_.steps) {
      step_list_.push_back(&steps_.emplace_back(OF_TraceStep{
          sizeof(OF_TraceStep), ops_.emplace_back(step.op->def()).info, step.op.get(),
          step.inputs.data(), reinterpret_cast<const OF_Shape*>(step.output_shapes.data())}));
    }
    struct_size = sizeof(OF_GradientTrace);
    num_steps = static_cast<int32_t>(step_list_.size());
    steps = step_list_.data();
    gradients = trace_.gradients.data();
  }

 private:
  const binding::GradientTrace trace_;
  std::deque<OpDescription> ops_;
  std::deque<OF_TraceStep> steps_;
  std::vector<const OF_TraceStep*> step_list_;
};

}  // namespace

Status TracedUse::Read(const OF_Op* op, const OF_Signature* signature,
                       const OF_KnownInput* known_inputs, const OF_Shape* known_outputs) {
  OPFORGE_RETURN_IF_ERROR(Bind(op, signature, &node));
  ops = Process::Get().registry.snapshot();
  node = binding::NewestVersion(*ops, node);
  OPFORGE_RETURN_IF_ERROR(ReadKnownInputs(*node, known_inputs, &inputs));
  output_shapes.resize(node->num_outputs);
  for (int i = 0; known_outputs != nullptr && i < node->num_outputs; ++i) {
    OPFORGE_RETURN_IF_ERROR(host::ValidateShape(known_outputs[i], /*may_be_partial=*/true));
    output_shapes[i] = PartialTensorShape::FromAbi(known_outputs[i]);
  }
  return OkStatus();
}

OF_GradientTrace* TracedUse::Publish(binding::GradientTrace trace) const {
  OF_GradientTrace* view = new TraceView(std::move(trace));
  view->attrs_read = node->declared().attrs_read();
  return view;
}

OF_Status* OF_TraceGradient(const OF_Op* op, const OF_Signature* signature,
                            const OF_GradientQuery* query, OF_GradientTrace** trace) {
  return Guard([&] {
    Required(trace, "trace") = nullptr;
    const OF_GradientQuery given = Whole(&Required(query, "query"));
    TracedUse use;
    OPFORGE_RETURN_IF_ERROR(use.Read(op, signature, given.inputs, given.output_shapes));
    const host::BoundOp& node = *use.node;
    std::vector<uint8_t> arrives(node.num_outputs);
    for (int i = 0; i < node.num_outputs; ++i)
      arrives[i] = DataTypeIsDifferentiable(node.output_type(i));
    const Span<uint8_t> needs = Array(given.needs_gradient, node.num_inputs, "needs_gradient");
    binding::GradientTrace traced;
    OPFORGE_RETURN_IF_ERROR(binding::TraceGradient(
        *use.ops, node, {use.inputs, use.output_shapes, arrives, needs}, &traced));
    *trace = use.Publish(std::move(traced));
    return OkStatus();
  });
}

void OF_DeleteGradientTrace(OF_GradientTrace* trace) { delete static_cast<TraceView*>(trace); }
