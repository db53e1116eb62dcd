#include "framework/binding/rule_recorder.h"

#include <algorithm>
#include <utility>

#include "framework/binding/find_op.h"
#include "framework/host/plugin_status.h"
#include "framework/host/tensors.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

constexpr const char* kNotAValue = "a value that is empty, or from another call,";

void InheritAttrs(const host::BoundOp& from, const host::OpDef& to, AttrList* attrs) {
  for (const host::AttrDef& attr : to.attrs) {
    const auto is_this = [&](const auto& given) { return given.first == attr.name; };
    const AttrValue* value = from.FindAttr(attr.name);
    if (value != nullptr && !attr.inferred && std::none_of(attrs->begin(), attrs->end(), is_this)) {
      attrs->emplace_back(attr.name, *value);
    }
  }
}

}  // namespace

RuleRecorder::RuleRecorder(const host::Snapshot& ops, const host::BoundOp& bound,
                           const host::Registered<host::GradientDef>& rule,
                           Span<KnownInput> known_inputs, Span<PartialTensorShape> output_shapes)
    : GradientFrame(), ops_(ops), bound_(bound), rule_(rule) {
  std::vector<const OF_Value*> given(bound.num_inputs);
  for (int i = 0; i < bound.num_inputs; ++i)
    given[i] = NewValue(bound.input_type(i), known_inputs[i]);
  inputs_ = AsDeclared<const OF_Value*>(given);
  for (int i = 0; i < bound.num_outputs; ++i) {
    outputs_.push_back(NewValue(bound.output_type(i), {&output_shapes[i]}));
  }
  struct_size = sizeof(OF_GradientFrame);
  node = &bound.declared();
  inputs = inputs_.data();
  outputs = outputs_.data();
}

Status RuleRecorder::EmitOp(std::string_view name, Span<OF_Values> arguments, AttrList attrs,
                            bool inherit_attrs, OF_Values* results) {
  std::shared_ptr<const host::Op> op;
  OPFORGE_RETURN_IF_ERROR(FindOpFor(rule_.library, ops_, name, &op));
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
        return errors::InvalidArgument(name, " was given ", kNotAValue, " as input ", known.size());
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

Status RuleRecorder::EmitConstant(const Tensor& tensor, const OF_Value** value) {
  Tensor copy;
  OPFORGE_RETURN_IF_ERROR(host::CopyTensor(tensor, &copy));
  OF_Values results = {};
  OPFORGE_RETURN_IF_ERROR(
      EmitOp("Const", {}, {{"value", copy}, {"dtype", copy.dtype()}}, false, &results));
  *value = results.values[0];
  return OkStatus();
}

Status RuleRecorder::Trace(GradientTrace* trace) {
  const size_t num_given = values_.size();
  OPFORGE_RETURN_IF_ERROR(host::FromPlugin(rule_->decl.differentiate(rule_->decl.user, this)));
  if (!results_) return errors::Internal("it did not call return_gradients");
  KeepNeededSteps(num_given, trace);
  return OkStatus();
}

const OF_Value* RuleRecorder::NewValueLike(int32_t number) {
  return NewValue(static_cast<DataType>(values_[number].dtype), {values_[number].known.shape});
}

Status RuleRecorder::SetResults(Span<const OF_Value*> results, int32_t first,
                                std::string_view kind) {
  std::vector<int32_t> numbers(results.size(), GradientTrace::kNone);
  for (int i = 0; i < static_cast<int>(results.size()); ++i) {
    if (results[i] == nullptr) continue;
    const std::string name = first < bound_.num_inputs
                                 ? StrCat("input '", bound_.InputName(i), "'")
                                 : StrCat("output '", bound_.OutputName(i), "'");
    numbers[i] = NumberOf(results[i]);
    if (numbers[i] == GradientTrace::kNone) {
      return errors::InvalidArgument("it returned ", kNotAValue, " for ", name);
    }
    const Value &tensor = values_[first + i], &result = values_[numbers[i]];
    OPFORGE_RETURN_IF_ERROR(CheckGradient(name, static_cast<DataType>(tensor.dtype),
                                          *tensor.known.shape, static_cast<DataType>(result.dtype),
                                          *result.known.shape, kind));
  }
  results_ = std::move(numbers);
  return OkStatus();
}

bool RuleRecorder::IsRead(const OF_Value* value) const {
  return std::any_of(emitted_.begin(), emitted_.end(), [&](const Emitted& emitted) {
    const std::vector<int32_t>& numbers = emitted.step.inputs;
    return std::count(numbers.begin(), numbers.end(), NumberOf(value)) != 0;
  });
}

const OF_Value* RuleRecorder::NewValue(DataType dtype, KnownInput known) {
  const OF_Tensor* constant =
      known.value == nullptr || detail::IsText(dtype) ? nullptr : &known.value->abi();
  values_.push_back({{sizeof(OF_Value), dtype, &known.shape->abi(), constant, this}, known});
  numbers_.emplace(&values_.back(), values_.size() - 1);
  return &values_.back();
}

int32_t RuleRecorder::NumberOf(const OF_Value* value) const {
  const auto found = numbers_.find(value);
  return found == numbers_.end() ? GradientTrace::kNone : found->second;
}

void RuleRecorder::KeepNeededSteps(size_t num_given, GradientTrace* trace) {
  std::vector<bool> used(values_.size());
  for (int32_t number : *results_) {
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
  for (size_t i = 0; i < num_given; ++i) renumbered[i] = next++;
  for (Emitted& emitted : emitted_) {
    if (!emitted.is_needed) continue;
    for (int32_t& number : emitted.step.inputs) number = renumbered[number];
    for (size_t i = 0; i < emitted.outputs.size(); ++i) {
      renumbered[emitted.first_output + i] = next++;
    }
    trace->steps.push_back(std::move(emitted.step));
  }
  trace->gradients = *results_;
  for (int32_t& number : trace->gradients) {
    if (number != GradientTrace::kNone) number = renumbered[number];
  }
}

}  // namespace opforge::binding
