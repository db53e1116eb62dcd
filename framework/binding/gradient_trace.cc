#include "framework/binding/gradient_trace.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "framework/host/gradient_frame.h"
#include "framework/host/plugin_status.h"
#include "framework/host/tensors.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

// The op `name` as `library` defines it, which need not be the version that is loaded now. Null if
// the library has no such op.
std::shared_ptr<const host::Op> FindOwnOp(const host::Snapshot& ops,
                                          const std::shared_ptr<const host::Library>& library,
                                          std::string_view name) {
  const std::string full = StrCat(library->prefix, library->prefix.empty() ? "" : ">", name);
  const auto loaded = ops.ops.find(full);
  if (loaded != ops.ops.end() && loaded->second->definition.library == library) {
    return loaded->second;
  }
  host::Op op;
  for (const host::OpDef& def : library->ops) {
    if (def.name == full) op.definition = {&def, library};
  }
  if (op.definition.def == nullptr) return nullptr;
  for (const host::KernelDef& kernel : library->kernels) {
    if (kernel.op == full) op.kernels.push_back({&kernel, library});
  }
  for (const host::GradientDef& gradient : library->gradients) {
    if (gradient.op == full) op.gradient = {&gradient, library};
  }
  return std::make_shared<const host::Op>(std::move(op));
}

void InheritAttrs(const host::BoundOp& from, const host::OpDef& to, AttrList* attrs) {
  for (const host::AttrDef& attr : to.attrs) {
    const auto is_this = [&](const auto& given) { return given.first == attr.name; };
    const AttrValue* value = from.FindAttr(attr.name);
    if (value != nullptr && !attr.inferred && std::none_of(attrs->begin(), attrs->end(), is_this)) {
      attrs->emplace_back(attr.name, *value);
    }
  }
}

// Records what one call of a gradient function emits.
class Recorder final : public host::GradientFrame {
 public:
  Recorder(const host::Snapshot& ops, const host::BoundOp& bound, const GradientQuery& query)
      : ops_(ops), bound_(bound) {
    for (int i = 0; i < bound.num_inputs; ++i) {
      frame_values_.push_back(NewValue(bound.input_type(i), query.inputs[i]));
    }
    for (int i = 0; i < bound.num_outputs; ++i) {
      frame_values_.push_back(NewValue(bound.output_type(i), {&query.output_shapes[i]}));
    }
    for (int i = 0; i < bound.num_outputs; ++i) {
      const OF_Value* gradient = NewValue(bound.output_type(i), {&query.output_shapes[i]});
      frame_values_.push_back(query.has_output_gradient[i] != 0 ? gradient : nullptr);
    }
    struct_size = sizeof(OF_GradientFrame);
    node = &bound;
    inputs = frame_values_.data();
    outputs = inputs + bound.num_inputs;
    output_gradients = outputs + bound.num_outputs;
    needs_gradient = query.needs_gradient.data();
  }

  Status EmitOp(std::string_view name, Span<OF_Values> arguments, AttrList attrs,
                bool inherit_attrs, OF_Values* results) override {
    std::shared_ptr<const host::Op> op =
        FindOwnOp(ops_, bound_.registered()->gradient.library, name);
    if (op == nullptr) OPFORGE_RETURN_IF_ERROR(ops_.Find(name, &op));
    if (inherit_attrs) InheritAttrs(bound_, op->def(), &attrs);

    host::Signature signature = {{}, {}, std::move(attrs)};
    Emitted emitted;
    std::vector<KnownInput> known;
    for (const OF_Values& argument : arguments) {
      signature.argument_sizes.push_back(static_cast<int32_t>(argument.count));
      for (int64_t i = 0; i < argument.count; ++i) {
        const int32_t number = NumberOf(argument.values[i]);
        if (number == GradientTrace::kNone) {
          return errors::InvalidArgument(name, " was given ", kNotAValue, " as input ",
                                         known.size());
        }
        emitted.step.inputs.push_back(number);
        signature.input_types.push_back(static_cast<DataType>(values_[number].dtype));
        known.push_back(values_[number].known);
      }
    }
    OPFORGE_RETURN_IF_ERROR(
        host::BoundOp::Bind(std::move(op), "", std::move(signature), &emitted.step.op));
    const host::BoundOp& made = *emitted.step.op;
    ShapeInference inference(made, known);
    OPFORGE_RETURN_IF_ERROR(inference.Run());

    emitted.first_output = values_.size();
    for (int i = 0; i < made.num_outputs; ++i)
      emitted.step.output_shapes.push_back(inference.OutputShape(i));
    for (int i = 0; i < made.num_outputs; ++i) {
      const PartialTensorShape& shape = emitted.step.output_shapes[i];
      emitted.outputs.push_back(NewValue(
          made.output_type(i), KnownOutput(made, shape, known.empty() ? nullptr : known[0].shape)));
    }
    *results = {emitted.outputs.data(), made.num_outputs};
    emitted_.push_back(std::move(emitted));
    return OkStatus();
  }

  Status EmitConstant(const Tensor& tensor, const OF_Value** value) override {
    Tensor copy;
    OPFORGE_RETURN_IF_ERROR(host::CopyTensor(tensor, &copy));
    OF_Values results = {};
    OPFORGE_RETURN_IF_ERROR(
        EmitOp("Const", {}, {{"value", copy}, {"dtype", copy.dtype()}}, false, &results));
    *value = results.values[0];
    return OkStatus();
  }

  Status ReturnGradients(Span<const OF_Value*> gradients) override {
    OPFORGE_RETURN_IF_ERROR(CheckGradientCount(gradients.size(), bound_.num_inputs));
    std::vector<int32_t> numbers(gradients.size(), GradientTrace::kNone);
    for (int i = 0; i < bound_.num_inputs; ++i) {
      if (gradients[i] == nullptr || needs_gradient[i] == 0) continue;
      const std::string name = StrCat("input '", bound_.InputName(i), "'");
      numbers[i] = NumberOf(gradients[i]);
      if (numbers[i] == GradientTrace::kNone) {
        return errors::InvalidArgument("it returned ", kNotAValue, " for ", name);
      }
      OPFORGE_RETURN_IF_ERROR(CheckGradient(name, bound_.input_type(i), *values_[i].known.shape,
                                            static_cast<DataType>(gradients[i]->dtype),
                                            *values_[numbers[i]].known.shape));
    }
    returned_ = std::move(numbers);
    return OkStatus();
  }

  // Keeps the steps that the returned gradients need, and numbers their outputs with no gaps.
  Status Finish(GradientTrace* trace) {
    if (!returned_) return errors::Internal("it did not call return_gradients");
    std::vector<bool> used(values_.size());
    for (int32_t number : *returned_) {
      if (number != GradientTrace::kNone) used[number] = true;
    }
    for (auto emitted = emitted_.rbegin(); emitted != emitted_.rend(); ++emitted) {
      for (size_t i = 0; i < emitted->outputs.size(); ++i) {
        if (used[emitted->first_output + i]) emitted->is_needed = true;
      }
      if (!emitted->is_needed) continue;
      for (int32_t number : emitted->step.inputs) used[number] = true;
    }

    std::vector<int32_t> renumbered(values_.size());
    int32_t next = 0;
    for (size_t i = 0; i < frame_values_.size(); ++i) renumbered[i] = next++;
    for (Emitted& emitted : emitted_) {
      if (!emitted.is_needed) continue;
      for (int32_t& number : emitted.step.inputs) number = renumbered[number];
      for (size_t i = 0; i < emitted.outputs.size(); ++i) {
        renumbered[emitted.first_output + i] = next++;
      }
      trace->steps.push_back(std::move(emitted.step));
    }
    for (int i = 0; i < bound_.num_inputs; ++i) {
      const int32_t number = (*returned_)[i];
      if (number != GradientTrace::kNone) trace->gradients[i] = renumbered[number];
    }
    return OkStatus();
  }

 private:
  static constexpr const char* kNotAValue = "a value that is empty, or from another call,";

  struct Value : OF_Value {
    KnownInput known;
  };

  struct Emitted {
    GradientTrace::Step step;
    std::vector<const OF_Value*> outputs;
    size_t first_output = 0;
    bool is_needed = false;
  };

  const OF_Value* NewValue(DataType dtype, KnownInput known) {
    const OF_Tensor* constant =
        known.value == nullptr || detail::IsText(dtype) ? nullptr : &known.value->abi();
    values_.push_back({{sizeof(OF_Value), dtype, &known.shape->abi(), constant, this}, known});
    numbers_.emplace(&values_.back(), values_.size() - 1);
    return &values_.back();
  }

  int32_t NumberOf(const OF_Value* value) const {
    const auto found = numbers_.find(value);
    return found == numbers_.end() ? GradientTrace::kNone : found->second;
  }

  const host::Snapshot& ops_;
  const host::BoundOp& bound_;
  std::deque<Value> values_;  // By number.
  std::unordered_map<const OF_Value*, int32_t> numbers_;
  std::vector<const OF_Value*> frame_values_;
  std::deque<Emitted> emitted_;
  std::optional<std::vector<int32_t>> returned_;
};

}  // namespace

std::shared_ptr<const host::BoundOp> NewestVersion(const host::Snapshot& ops,
                                                   std::shared_ptr<const host::BoundOp> node) {
  const auto found = ops.ops.find(node->def().name);
  std::shared_ptr<const host::BoundOp> newest;
  const bool fits = found != ops.ops.end() && found->second != node->registered() &&
                    node->Rebind(found->second, &newest).ok() &&
                    newest->num_outputs == node->num_outputs;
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

  Recorder recorder(ops, node, query);
  Status status = host::FromPlugin(gradient->decl.differentiate(gradient->decl.user, &recorder));
  if (status.ok()) status = recorder.Finish(trace);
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
                     DataType gradient_dtype, const PartialTensorShape& gradient_shape) {
  if (gradient_dtype != dtype) {
    return errors::InvalidArgument(tensor, " has type ", dtype, ", but its gradient has type ",
                                   gradient_dtype);
  }
  if (shape.IsCompatibleWith(gradient_shape)) return OkStatus();
  return errors::InvalidArgument(tensor, " has shape ", shape, ", but its gradient has shape ",
                                 gradient_shape);
}

}  // namespace opforge::binding
