#include "framework/binding/gradient_trace.h"

#include <deque>
#include <utility>
#include <vector>

#include "client/c/handles.h"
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

OF_Status* OF_TraceGradient(const OF_Op* op, const OF_Signature* signature,
                            const OF_GradientQuery* query, OF_GradientTrace** trace) {
  return Guard([&] {
    Required(trace, "trace") = nullptr;
    const OF_GradientQuery given = Whole(&Required(query, "query"));
    std::shared_ptr<const host::BoundOp> node;
    OPFORGE_RETURN_IF_ERROR(Bind(op, signature, &node));
    const std::shared_ptr<const host::Snapshot> ops = Process::Get().registry.snapshot();
    node = binding::NewestVersion(*ops, node);

    std::vector<binding::KnownInput> inputs;
    OPFORGE_RETURN_IF_ERROR(ReadKnownInputs(*node, given.inputs, &inputs));
    std::vector<PartialTensorShape> output_shapes(node->num_outputs);
    std::vector<uint8_t> arrives;
    for (int i = 0; i < node->num_outputs; ++i) {
      arrives.push_back(DataTypeIsDifferentiable(node->output_type(i)));
      if (given.output_shapes == nullptr) continue;
      OPFORGE_RETURN_IF_ERROR(host::ValidateShape(given.output_shapes[i], /*may_be_partial=*/true));
      output_shapes[i] = PartialTensorShape::FromAbi(given.output_shapes[i]);
    }
    const Span<uint8_t> needs = Array(given.needs_gradient, node->num_inputs, "needs_gradient");
    binding::GradientTrace traced;
    OPFORGE_RETURN_IF_ERROR(
        binding::TraceGradient(*ops, *node, {inputs, output_shapes, arrives, needs}, &traced));
    *trace = new TraceView(std::move(traced));
    (*trace)->attrs_read = node->declared().attrs_read();
    return OkStatus();
  });
}

void OF_DeleteGradientTrace(OF_GradientTrace* trace) { delete static_cast<TraceView*>(trace); }
