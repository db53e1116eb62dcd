#include "checker/execute.h"

#include "checker/in_graph.h"
#include "checker/verdict.h"
#include "opforge/cc/node_builder.h"
#include "opforge/cc/session.h"

namespace opforge::check {
namespace {

constexpr size_t kLargestOutput = size_t{16} << 20;

void TellOverrun(const std::string& name, const std::string& message) {
  tell::Found(Kind::kOutOfBounds, name, message);
}

// Copies in the ABI's form. Text has no guards, as a kernel's strings are copies of its own.
std::vector<Tensor> GuardInputs(const Case& call, const Conditions& conditions) {
  std::vector<Tensor> copies;
  for (const Tensor& input : call.inputs) {
    if (detail::IsText(input.dtype())) {
      copies.push_back(detail::PackStrings(input));
      continue;
    }
    const std::string label = call.InputLabel(copies.size());
    OF_Tensor& copy = copies.emplace_back().abi();
    copy.dtype = input.dtype();
    detail::CopyShape(input.abi().shape, &copy.shape);
    if (!AllocateGuarded(label, conditions.guard, conditions.poison, &copy))
      throw Error(errors::ResourceExhausted("there is no memory for ", label));
    std::memcpy(copy.data, input.data(), input.TotalBytes());
  }
  return copies;
}

void CheckInputs(const Case& call, const std::vector<Tensor>& copies) {
  for (size_t i = 0; i < copies.size(); ++i) {
    const Tensor& given = call.inputs[i];
    const Tensor now = detail::ToCppForm(copies[i]);
    if (!detail::IsText(given.dtype())) {
      CheckPadding(now, TellOverrun);
      if (now.tensor_data() == given.tensor_data()) continue;
    }
    for (int64_t at = 0; at < given.NumElements(); ++at) {
      if (SameElement(given, at, now, at)) continue;
      tell::Found(Kind::kChangedInput, call.InputLabel(i),
                  StrCat("changes ", ElementName(given, at, call.InputLabel(i)), " from ",
                         ElementText(given, at), " to ", ElementText(now, at)));
      break;
    }
  }
}

// OF_CallOptions.allocate_output, and what it has given.
struct GuardedOutputs {
  static OF_Status* Allocate(void* self, int32_t index, OF_Tensor* abi) {
    auto& [conditions, outputs, given] = *static_cast<GuardedOutputs*>(self);
    const Tensor& tensor = Tensor::FromAbi(*abi);
    if (tensor.TotalBytes() > kLargestOutput ||
        !AllocateGuarded(outputs[index].label, conditions.guard, conditions.poison, abi)) {
      return errors::ResourceExhausted(tensor, " is too large to check").Release();
    }
    given.push_back(tensor);
    return nullptr;
  }

  const Conditions& conditions;
  const std::vector<OutputInfo> outputs;
  std::vector<Tensor> given;
};

// Tries each type once, as a driver takes time and memory to start.
Status OpenDevice(const std::string& type) {
  static std::map<std::string, Status> opened;
  if (type == kCpu) return OkStatus();
  const auto [entry, is_new] = opened.try_emplace(type);
  Status& status = entry->second;
  if (is_new) {
    WithAnyMemory([&] {
      const Scope scope = Scope::NewRootScope().WithDevice(type + ":0");
      const Operation nothing = NodeBuilder(scope, "NoOp").Finish();
      Session session({"", "inline", 1});
      status = session.Create(scope);
      if (status.ok()) status = session.Run({}, {}, {nothing}, nullptr);
    });
  }
  if (status.ok()) tell::Compared(type);
  return status;
}

Status MakeKernel(const Case& call, Handle<OF_Kernel>* kernel) {
  const detail::Signature signature = call.signature();
  OF_Kernel* made = nullptr;
  const std::string step = RenameStep("the kernel's constructor");
  Status status =
      Status::Adopt(OF_NewKernel(call.subject->op.get(), detail::AbiSignature(signature), &made));
  RenameStep(step);
  kernel->reset(made);
  return status;
}

Status CallKernel(const OF_Kernel& kernel, const Case& call, const Conditions& conditions,
                  std::vector<Tensor> inputs, std::vector<Result>* results) {
  GuardedOutputs memory = {conditions, DescribeOutputs(*call.subject, *OF_KernelNode(&kernel)), {}};
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.user = &memory;
  options.allocate_output = GuardedOutputs::Allocate;
  options.num_threads = conditions.threads;
  std::vector<Tensor> outputs(memory.outputs.size());
  const Status status = Status::Adopt(
      OF_CallKernel(&kernel, detail::AbiArray(&inputs), detail::AbiArray(&outputs), &options));
  for (const Tensor& output : memory.given) CheckPadding(output, TellOverrun);
  for (size_t i = 0; status.ok() && i < outputs.size(); ++i)
    results->push_back({memory.outputs[i].label, detail::ToCppForm(outputs[i])});
  return status;
}

Status RunEagerly(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
                  std::vector<Result>* results) {
  Handle<OF_Kernel> kernel(nullptr, OF_DeleteKernel);
  OPFORGE_RETURN_IF_ERROR(MakeKernel(call, &kernel));
  for (const Case& earlier : call.before) {
    // Not even a call that was refused may spoil the next.
    std::vector<Result> unused;
    CallKernel(*kernel, earlier, conditions, GuardInputs(earlier, conditions), &unused)
        .IgnoreError();
  }
  return CallKernel(*kernel, call, conditions, inputs, results);
}

Status Run(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
           std::vector<Result>* results) {
  const bool is_eager = !call.subject->needs_graph() && conditions.device == kCpu &&
                        !conditions.frees_inputs && (call.before.empty() || call.ReusesKernel());
  Status status = (is_eager ? RunEagerly : RunInGraph)(call, conditions, inputs, results);
  return !status.ok() && call.subject->is_placeholder() ? FeedPlaceholder(call, results) : status;
}

}  // namespace

Execution Execute(const Case& call, Conditions conditions) {
  if (conditions.device.empty()) conditions.device = call.FirstDevice();
  WatchGuards(TellOverrun);
  Execution execution;
  execution.status = Status::Adopt(detail::Guard([&] {
    OPFORGE_RETURN_IF_ERROR(OpenDevice(conditions.device));
    execution.has_device = true;
    const std::vector<Tensor> inputs = GuardInputs(call, conditions);
    const Status status = Run(call, conditions, inputs, &execution.results);
    CheckInputs(call, inputs);
    return status;
  }));
  return execution;
}

Status InferShapes(const Case& call, const std::vector<OF_KnownInput>& known,
                   std::vector<PartialTensorShape>* shapes) {
  const detail::Signature signature = call.signature();
  OF_Inference* made = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_InferShapes(
      call.subject->op.get(), detail::AbiSignature(signature), known.data(), &made)));
  const Handle<OF_Inference> inference(made, OF_DeleteInference);
  shapes->clear();
  for (const OF_InferredShape* output : All(made->outputs, made->node->num_outputs)) {
    PartialTensorShape& shape = shapes->emplace_back();
    if (output->rank >= 0) shape = TensorShape();
    for (int axis = 0; axis < output->rank; ++axis)
      shape.AddDim(made->sizes[output->dims[axis]]->value);
  }
  return OkStatus();
}

}  // namespace opforge::check
