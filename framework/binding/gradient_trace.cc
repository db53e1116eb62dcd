#include "framework/binding/gradient_trace.h"

#include <algorithm>

#include "framework/binding/rule_recorder.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

class GradientRecorder final : public RuleRecorder {
 public:
  GradientRecorder(const host::Snapshot& ops, const host::BoundOp& node, const GradientQuery& query)
      : RuleRecorder(ops, node, node.registered()->gradient, query.inputs, query.output_shapes),
        needs_(AsDeclared(query.needs_gradient)) {
    for (int i = 0; i < node.num_outputs; ++i) {
      const OF_Value* gradient = NewValueLike(node.num_inputs + i);
      arriving_.push_back(query.has_output_gradient[i] != 0 ? gradient : nullptr);
    }
    output_gradients = arriving_.data();
    needs_gradient = needs_.data();
  }

  Status ReturnGradients(Span<const OF_Value*> declared) override {
    OPFORGE_RETURN_IF_ERROR(CheckGradientCount(declared.size(), needs_.size()));
    std::vector<const OF_Value*> gradients(bound().num_inputs);
    for (int i = 0; i < static_cast<int>(declared.size()); ++i) {
      if (needs_[i] != 0) gradients[bound().GivenInput(i)] = declared[i];
    }
    OPFORGE_RETURN_IF_ERROR(SetResults(gradients, 0, "gradient"));
    return CheckNewValuesAreUsed(declared);
  }

 private:
  // A function that was written as if the op changed nothing would lose a part of the gradient.
  Status CheckNewValuesAreUsed(Span<const OF_Value*> returned) const {
    for (int i = bound().num_results(); i < bound().num_outputs; ++i) {
      const OF_Value* arriving = arriving_[i];
      if (arriving == nullptr || IsRead(arriving) ||
          std::count(returned.begin(), returned.end(), arriving) != 0) {
        continue;
      }
      return errors::InvalidArgument("it does not use grad(", i,
                                     "), the gradient of the new value of '", bound().OutputName(i),
                                     "'");
    }
    return OkStatus();
  }

  const std::vector<uint8_t> needs_;
  std::vector<const OF_Value*> arriving_;
};

}  // namespace

std::shared_ptr<const host::BoundOp> NewestVersion(const host::Snapshot& ops,
                                                   std::shared_ptr<const host::BoundOp> node) {
  const auto found = ops.VersionOf(*node->registered());
  std::shared_ptr<const host::BoundOp> newest;
  const bool fits = found != nullptr && found != node->registered() &&
                    node->Rebind(found, &newest).ok() && newest->num_outputs == node->num_outputs;
  return fits ? newest : node;
}

Status TraceGradient(const host::Snapshot& ops, const host::BoundOp& node,
                     const GradientQuery& query, GradientTrace* trace) {
  *trace = {{}, std::vector<int32_t>(node.num_inputs, GradientTrace::kNone)};
  const host::GradientDef* gradient = node.registered()->gradient.def;
  if (gradient == nullptr) {
    return node.Blame(errors::NotFound(
        "the op has no gradient. Add a REGISTER_OP_GRADIENT to its plugin, or give it one with "
        "opforge.register_gradient in Python. If none should flow through it, add "
        "REGISTER_OP_NO_GRADIENT, or stop the gradient at its outputs"));
  }
  if (gradient->decl.differentiate == nullptr) return OkStatus();

  const Status status = GradientRecorder(ops, node, query).Trace(trace);
  if (status.ok()) return status;
  return node.Blame(errors::InContext(status, "in its gradient function (", gradient->source, ")"));
}

Status CheckGradientCount(size_t num_gradients, size_t num_inputs) {
  if (num_gradients == num_inputs) return OkStatus();
  return errors::InvalidArgument("it returned ", num_gradients,
                                 num_gradients == 1 ? " gradient for " : " gradients for ",
                                 num_inputs, num_inputs == 1 ? " input" : " inputs",
                                 ". Return one for each, empty for an input that has none");
}

Status CheckGradient(std::string_view tensor, DataType dtype, const PartialTensorShape& shape,
                     DataType gradient_dtype, const PartialTensorShape& gradient_shape,
                     std::string_view kind) {
  if (gradient_dtype != dtype) {
    return errors::InvalidArgument(tensor, " has type ", dtype, ", but its ", kind, " has type ",
                                   gradient_dtype);
  }
  if (shape.IsCompatibleWith(gradient_shape)) return OkStatus();
  return errors::InvalidArgument(tensor, " has shape ", shape, ", but its ", kind, " has shape ",
                                 gradient_shape);
}

}  // namespace opforge::binding
