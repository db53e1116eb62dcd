#include "framework/binding/gradient_trace.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "framework/binding/find_op.h"
#include "framework/host/gradient_frame.h"
#include "framework/host/plugin_status.h"
#include "framework/host/tensors.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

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
    for (int i = 0; i < bound.declared().num_inputs; ++i) {
      const int given = bound.GivenInput(i);
      declared_inputs_.push_back(given < 0 ? nullptr : frame_values_[given]);
      declared_needs_.push_back(given < 0 ? 0 : query.needs_gradient[given]);
    }
    struct_size = sizeof(OF_GradientFrame);
    node = &bound.declared();
    inputs = declared_inputs_.data();
    outputs = frame_values_.data() + bound.num_inputs;
    output_gradients = outputs + bound.num_outputs;
    needs_gradient = declared_needs_.data();
  }

  Status EmitOp(std::string_view name, Span<OF_Values> arguments, AttrList attrs,
                bool inherit_attrs, OF_Values* results) override {
    std::shared_ptr<const host::Op> op;
    OPFORGE_RETURN_IF_ERROR(FindOpFor(bound_.registered()->gradient.library, ops_, name, &op));
    if (inherit_attrs) InheritAttrs(bound_, op->def(), &attrs);

    host::Signature signature = {{}, {}, std::move(attrs)};
    Emitted emitted;
    std::vector<KnownInput> known;
    const auto add_input = [&](int32_t number) {
      emitted.step.inputs.push_back(number);
      signature.AddTensor(static_cast<DataType>(values_[number].dtype));
      known.push_back(values_[number].known);
    };
    const std::vector<host::ArgDef>& declared = op->def().inputs;
    for (size_t a = 0; a < arguments.size(); ++a) {
      signature.AddArgument();
      for (const OF_Value* value : Span(arguments[a].values, arguments[a].count)) {
        if (value == nullptr && a < declared.size() && declared[a].is_optional) continue;
        if (NumberOf(value) == GradientTrace::kNone)
          return errors::InvalidArgument(name, " was given ", kNotAValue, " as input ",
                                         known.size());
        add_input(NumberOf(value));
      }
    }
    if (op->def().is_random && bound_.has_seed() && arguments.size() <= declared.size()) {
      signature.argument_sizes.resize(declared.size());
      signature.AddArgument();
      add_input(bound_.num_inputs - 1);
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

  Status ReturnGradients(Span<const OF_Value*> declared) override {
    OPFORGE_RETURN_IF_ERROR(CheckGradientCount(declared.size(), declared_inputs_.size()));
    std::vector<const OF_Value*> gradients(bound_.num_inputs);
    for (int i = 0; i < static_cast<int>(declared.size()); ++i) {
      if (declared_needs_[i] != 0) gradients[bound_.GivenInput(i)] = declared[i];
    }
    std::vector<int32_t> numbers(gradients.size(), GradientTrace::kNone);
    for (int i = 0; i < bound_.num_inputs; ++i) {
      if (gradients[i] == nullptr) continue;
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
    return CheckNewValuesAreUsed(declared);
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

  // A function that was written as if the op changed nothing would lose a part of the gradient.
  Status CheckNewValuesAreUsed(Span<const OF_Value*> returned) const {
    for (int i = bound_.num_results(); i < bound_.num_outputs; ++i) {
      const OF_Value* arriving = output_gradients[i];
      if (arriving == nullptr || std::count(returned.begin(), returned.end(), arriving) != 0)
        continue;
      const auto reads_it = [&](const Emitted& emitted) {
        const std::vector<int32_t>& numbers = emitted.step.inputs;
        return std::count(numbers.begin(), numbers.end(), NumberOf(arriving)) != 0;
      };
      if (std::any_of(emitted_.begin(), emitted_.end(), reads_it)) continue;
      return errors::InvalidArgument("it does not use grad(", i,
                                     "), the gradient of the new value of '", bound_.OutputName(i),
                                     "'");
    }
    return OkStatus();
  }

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
  std::vector<const OF_Value*> declared_inputs_;  // Null for one that is left out.
  std::vector<uint8_t> declared_needs_;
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
