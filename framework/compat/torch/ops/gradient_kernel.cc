// The gradient of a function's op. An op keeps nothing between its calls, so the gradient's kernel
// runs the function again with a tape, and then runs the tape backwards.

#include <algorithm>
#include <sstream>

#include "framework/compat/torch/aten/tape.h"
#include "framework/compat/torch/ops/arguments.h"
#include "framework/compat/torch/ops/kernels.h"
#include "framework/compat/torch/ops/spec.h"

namespace opforge::aten {
namespace {

class GradientKernel : public CheckedKernel {
 public:
  explicit GradientKernel(OpKernelConstruction* construction)
      : CheckedKernel(construction), function_(Extension::Get().FunctionOf(type_string())) {
    OP_REQUIRES_OK(construction, construction->GetAttr("arriving_at", &arriving_at_));
    OP_REQUIRES_OK(construction, construction->GetAttr("wanted_for", &wanted_for_));
  }

 private:
  void Run(OpKernelContext* context) override {
    CallScope call(context);
    call.tape = std::make_shared<Tape>();
    std::map<int64_t, at::Tensor> inputs;
    const IValues arguments =
        ReadArguments(function_, *context, [&](const Source& /*source*/, int index) {
          const at::Tensor input = FromSdk(context->input(index));
          const bool is_usable = function_.is_specified && input.is_non_overlapping_and_dense();
          input.impl().storage->is_read_only = true;
          return inputs[index] = is_usable ? input : input.clone();
        });
    for (const int64_t index : wanted_for_) call.tape->Watch(inputs.at(index));

    const IValues leaves = Leaves(function_, function_.Call(arguments));
    Tensors results, arriving;
    for (const int64_t index : arriving_at_) {
      results.push_back(leaves.at(index).isTensor() ? leaves[index].toTensor() : at::Tensor());
      arriving.push_back(FromSdk(context->input(
          context->num_inputs() - static_cast<int>(arriving_at_.size() - arriving.size()))));
    }
    OP_REQUIRES(context, Tape::For(results) != nullptr, Status(error::UNIMPLEMENTED, NoGradient()));
    call.tape->SetOutputs(results);
    const Tensors gradients = call.tape->Differentiate(arriving);
    for (size_t i = 0; i < gradients.size(); ++i) {
      Tensor* made = nullptr;
      detail::ThrowIfFailed(
          context
              ->allocate_output(static_cast<int>(i),
                                context->input(static_cast<int>(wanted_for_[i])).shape(), &made)
              .Release());
      gradients[i].defined() ? FromSdk(*made).copy_(gradients[i]) : FromSdk(*made).zero_();
    }
  }

  std::string NoGradient() const {
    return at::str(
        function_.name,
        " has no gradient: its results come neither from a torch::autograd::Function nor from "
        "functions of ATen. Give it one with REGISTER_OP_GRADIENT",
        function_.is_specified ? "." : ", in a file like this:\n\n" + SuggestedFile(function_));
  }

  const Function& function_;
  Sizes arriving_at_;  // The indices of the op's outputs at which a gradient arrives.
  Sizes wanted_for_;   // The indices of its inputs whose gradients are wanted.
};

Status ShapesOfInputs(shape_inference::InferenceContext* context) {
  Sizes wanted_for;
  OPFORGE_RETURN_IF_ERROR(context->GetAttr("wanted_for", &wanted_for));
  for (size_t i = 0; i < wanted_for.size(); ++i)
    context->set_output(static_cast<int64_t>(i), context->input(wanted_for[i]));
  return OkStatus();
}

// Applies `op` as GradientContext::CompanionOp would, but with any number of arguments.
Gradients Differentiate(const std::string& op, const std::vector<std::string>& inputs,
                        GradientContext* context) {
  std::vector<Gradients> lists;
  for (const std::string& name : inputs) {
    int begin = 0, end = 0;
    detail::ThrowIfFailed(context->InputRange(name, &begin, &end).Release());
    lists.emplace_back(context->inputs().begin() + begin, context->inputs().begin() + end);
  }
  Sizes arriving_at, wanted_for;
  std::vector<DataType> wanted;
  lists.emplace_back();
  for (int i = 0; i < context->num_outputs(); ++i) {
    if (context->has_grad(i) && DataTypeIsDifferentiable(context->output_type(i)))
      arriving_at.push_back(i), lists.back().push_back(context->grad(i));
  }
  for (int i = 0; i < context->num_inputs(); ++i) {
    if (context->needs_grad(i) && DataTypeIsDifferentiable(context->input_type(i)))
      wanted_for.push_back(i), wanted.push_back(context->input_type(i));
  }
  Gradients gradients(context->num_inputs());
  if (arriving_at.empty() || wanted.empty()) return gradients;

  const OF_Host& host = *context->abi_node()->host;
  const std::vector<detail::EmittedArgument> arguments(lists.begin(), lists.end());
  const detail::EmittedAttr attrs[] = {
      {"arriving_at", arriving_at}, {"wanted_for", wanted_for}, {"Wanted", wanted}};
  const OF_Attr abi[] = {attrs[0].abi(host), attrs[1].abi(host), attrs[2].abi(host)};
  OF_Values results = {};
  detail::ThrowIfFailed(host.emit_op(lists.back()[0].abi().frame, detail::ToAbi(op),
                                     arguments.data(), static_cast<int32_t>(arguments.size()), abi,
                                     std::size(abi), /*inherit_attrs=*/1, &results));
  for (size_t i = 0; i < wanted_for.size(); ++i)
    gradients[wanted_for[i]] = Values(results)[static_cast<int>(i)];
  return gradients;
}

}  // namespace

void DeclareGradient(const Function& function, const OF_Statement& statement) {
  const Span<OF_Clause> clauses(statement.clauses, statement.num_clauses);
  const auto is_state = [](const OF_Clause& clause) { return clause.kind == OF_CLAUSE_STATEFUL; };
  if (std::any_of(clauses.begin(), clauses.end(), is_state)) return;  // A second run would differ.
  const std::string op = "Autograd>" + function.op;
  OpDefBuilder builder(op, function.place.file, function.place.line);
  std::vector<std::string> inputs;
  for (const OF_Clause& clause : clauses) {
    const std::string text(detail::View(clause.text));
    if (clause.kind == OF_CLAUSE_ATTR) builder.Attr(text, 0);
    if (clause.kind == OF_CLAUSE_RANDOM) builder.SetIsRandom();
    if (clause.kind != OF_CLAUSE_INPUT) continue;
    builder.Input(text, 0);
    std::istringstream(text.substr(0, text.find(':'))) >> inputs.emplace_back();
  }
  builder.Attr("Arriving: list(type)", 0).Attr("Wanted: list(type)", 0);
  builder.Attr("arriving_at: list(int)", 0).Attr("wanted_for: list(int)", 0);
  builder.Input("arriving_gradients: Arriving", 0).Output("wanted_gradients: Wanted", 0);
  builder.Doc(at::str("The gradient of ", function.op, ", from the function's own autograd code."));
  static_cast<void>(static_cast<bool>(builder.SetShapeFn(&ShapesOfInputs)));
  Register<GradientKernel>(op, function.place);
  detail::DeclareGradient(
      function.op, function.place.file, function.place.line,
      [op, inputs](GradientContext* context) { return Differentiate(op, inputs, context); });
}

}  // namespace opforge::aten
