#include "framework/binding/tangent_trace.h"

#include <vector>

#include "framework/binding/rule_recorder.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

class TangentRecorder final : public RuleRecorder {
 public:
  TangentRecorder(const host::Snapshot& ops, const host::BoundOp& node, const TangentQuery& query)
      : RuleRecorder(ops, node, node.registered()->tangent, query.inputs, query.output_shapes),
        no_gradients_(node.num_outputs),
        no_needs_(node.declared().num_inputs) {
    std::vector<const OF_Value*> given;
    for (int i = 0; i < node.num_inputs; ++i) {
      const OF_Value* tangent = NewValueLike(i);
      const bool moves = query.has_tangent[i] != 0 && DataTypeIsDifferentiable(node.input_type(i));
      given.push_back(moves ? tangent : nullptr);
    }
    tangents_ = AsDeclared<const OF_Value*>(given);
    input_tangents = tangents_.data();
    output_gradients = no_gradients_.data();
    needs_gradient = no_needs_.data();
  }

  Status ReturnGradients(Span<const OF_Value*> tangents) override {
    const size_t count = bound().num_outputs;
    if (tangents.size() == count) return SetResults(tangents, bound().num_inputs, "tangent");
    return errors::InvalidArgument("it returned ", tangents.size(),
                                   tangents.size() == 1 ? " tangent for " : " tangents for ", count,
                                   count == 1 ? " output" : " outputs",
                                   ". Return one for each, empty for an output that has none");
  }

 private:
  std::vector<const OF_Value*> tangents_;
  const std::vector<const OF_Value*> no_gradients_;
  const std::vector<uint8_t> no_needs_;
};

}  // namespace

Status TraceTangents(const host::Snapshot& ops, const host::BoundOp& node,
                     const TangentQuery& query, GradientTrace* trace) {
  *trace = {{}, std::vector<int32_t>(node.num_outputs, GradientTrace::kNone)};
  const host::Op& op = *node.registered();
  const host::GradientDef* rule = op.tangent.def;
  if (rule == nullptr) {
    if (op.gradient.def != nullptr && op.gradient->decl.differentiate == nullptr) return OkStatus();
    return node.Blame(errors::NotFound(
        "the op has no forward rule. Add a REGISTER_OP_TANGENT to its plugin, or write it with "
        "REGISTER_FUNCTION, which derives one"));
  }
  if (rule->decl.differentiate == nullptr) return OkStatus();
  const Status status = TangentRecorder(ops, node, query).Trace(trace);
  if (status.ok()) return status;
  return node.Blame(errors::InContext(status, "in its forward rule (", rule->source, ")"));
}

}  // namespace opforge::binding
