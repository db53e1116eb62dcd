#include "checker/execute.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "checker/in_graph.h"
#include "checker/verdict.h"
#include "opforge/cc/node_builder.h"
#include "opforge/cc/session.h"

namespace opforge::check {
namespace {

constexpr size_t kLargestOutput = size_t{16} << 20;
constexpr std::chrono::milliseconds kTimeBesideRival(3);

void TellOverrun(const std::string& name, const std::string& message) {
  tell::Found(Kind::kOutOfBounds, name, message);
}

// Only in place does a kernel see the strides of a mutable input.
bool IsInPlace(const Conditions& conditions) { return conditions.layout != Layout::kDense; }

// Copies of a case's inputs in the ABI's form. Text has no guards, as a kernel's strings are copies
// of its own.
class GuardedInputs {
 public:
  GuardedInputs(const Case& call, const Conditions& conditions) : call_(call) {
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Tensor& input = call.inputs[i];
      Tensor& block = blocks_.emplace_back();
      std::optional<Placement>& placement = placements_.emplace_back();
      if (detail::IsText(input.dtype())) {
        tensors_.push_back(block = detail::PackStrings(input));
        continue;
      }
      if (conditions.layout != Layout::kDense && call.ArgumentOf(i).is_strided &&
          input.NumElements() != 0)
        placement.emplace(input.shape(), conditions.layout);
      block.abi().dtype = input.dtype();
      detail::CopyShape((placement ? TensorShape({placement->extent()}) : input.shape()).abi(),
                        &block.abi().shape);
      const std::string label =
          call.InputLabel(i) + (placement ? ", with the gaps between its elements" : "");
      if (!AllocateGuarded(label, conditions.guard, conditions.poison, &block.abi()))
        throw Error(errors::ResourceExhausted("there is no memory for ", label));
      if (!placement) std::memcpy(block.data(), input.data(), input.TotalBytes());
      tensors_.push_back(placement ? placement->Scatter(input, block) : block);
    }
  }

  const std::vector<Tensor>& tensors() const { return tensors_; }

  // Tells of each input that has changed and should not have. Those that were changed in place on
  // purpose are the last of the results.
  void Check(const Conditions& conditions, std::vector<Result>* results) const {
    std::vector<Tensor> new_values;
    for (size_t i = 0; i < blocks_.size(); ++i) {
      const Tensor now =
          placements_[i] ? placements_[i]->Gather(blocks_[i]) : detail::ToCppForm(blocks_[i]);
      if (!detail::IsText(now.dtype())) CheckPadding(blocks_[i], TellOverrun);
      if (IsInPlace(conditions) && call_.ArgumentOf(i).is_mutable) {
        new_values.push_back(now);
      } else if (!conditions.shows_lost_writes || !IsAmong(now, *results)) {
        CheckUnchanged(call_.InputLabel(i), call_.inputs[i], now);
      }
    }
    for (size_t i = 0; !results->empty() && i < new_values.size(); ++i)
      (*results)[results->size() - new_values.size() + i].value = new_values[i];
  }

 private:
  // A kernel may change a copy of an input to make an output of it, and then nothing is lost.
  static bool IsAmong(const Tensor& value, const std::vector<Result>& results) {
    return std::any_of(results.begin(), results.end(), [&](const Result& result) {
      return !detail::IsText(value.dtype()) && result.value.dtype() == value.dtype() &&
             result.value.tensor_data() == value.tensor_data();
    });
  }

  static void CheckUnchanged(const std::string& label, const Tensor& given, const Tensor& now) {
    if (!detail::IsText(given.dtype()) && now.tensor_data() == given.tensor_data()) return;
    for (int64_t at = 0; at < given.NumElements(); ++at) {
      if (SameElement(given, at, now, at)) continue;
      return tell::Found(Kind::kChangedInput, label,
                         StrCat("changes ", ElementName(given, at, label), " from ",
                                ElementText(given, at), " to ", ElementText(now, at)));
    }
  }

  const Case& call_;
  std::vector<Tensor> blocks_;
  std::vector<std::optional<Placement>> placements_;
  std::vector<Tensor> tensors_;
};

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
  detail::Signature signature = call.signature();
  if (call.subject->info().is_random) {
    signature.AddArgument();
    signature.AddTensor(DT_INT32);
  }
  OF_Kernel* made = nullptr;
  const std::string step = RenameStep("the kernel's constructor");
  Status status =
      Status::Adopt(OF_NewKernel(call.subject->op.get(), detail::AbiSignature(signature), &made));
  RenameStep(step);
  kernel->reset(made);
  return status;
}

Status CallWith(const OF_Kernel& kernel, const Case& call, const OF_CallOptions& options,
                std::vector<Tensor> inputs, std::vector<Result>* results) {
  if (call.subject->info().is_random) inputs.push_back(FixedSeed());
  const std::vector<OutputInfo> infos = DescribeOutputs(*call.subject, *OF_KernelNode(&kernel));
  std::vector<Tensor> outputs(infos.size());
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(
      OF_CallKernel(&kernel, detail::AbiArray(&inputs), detail::AbiArray(&outputs), &options)));
  for (size_t i = 0; i < outputs.size(); ++i)
    results->push_back({infos[i].label, detail::ToCppForm(outputs[i])});
  return OkStatus();
}

Status CallKernel(const OF_Kernel& kernel, const Case& call, const Conditions& conditions,
                  const std::vector<Tensor>& inputs, std::vector<Result>* results) {
  GuardedOutputs memory = {conditions, DescribeOutputs(*call.subject, *OF_KernelNode(&kernel)), {}};
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.user = &memory;
  options.allocate_output = GuardedOutputs::Allocate;
  options.num_threads = conditions.threads;
  options.flags = (conditions.shows_lost_writes ? OF_CALL_UNPROTECTED : 0) |
                  (IsInPlace(conditions) ? OF_CALL_IN_PLACE : 0);
  Status status = CallWith(kernel, call, options, inputs, results);
  for (const Tensor& output : memory.given) CheckPadding(output, TellOverrun);
  return status;
}

Status RunEagerly(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
                  std::vector<Result>* results) {
  Handle<OF_Kernel> kernel(nullptr, OF_DeleteKernel);
  OPFORGE_RETURN_IF_ERROR(MakeKernel(call, &kernel));
  for (const Case& earlier : call.before) {
    // Not even a call that was refused may spoil the next.
    std::vector<Result> unused;
    CallKernel(*kernel, earlier, conditions, GuardedInputs(earlier, conditions).tensors(), &unused)
        .IgnoreError();
  }
  return CallKernel(*kernel, call, conditions, inputs, results);
}

Status Run(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
           std::vector<Result>* results) {
  const bool is_eager = conditions.device == kCpu && !conditions.frees_inputs && IsEager(call);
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
    const GuardedInputs inputs(call, conditions);
    const Status status = Run(call, conditions, inputs.tensors(), &execution.results);
    inputs.Check(conditions, &execution.results);
    return status;
  }));
  return execution;
}

bool IsEager(const Case& call) {
  return !call.subject->needs_graph() && call.FirstDevice() == kCpu &&
         (call.before.empty() || call.ReusesKernel());
}

Execution ExecuteBeside(const Case& call, const Case& rival,
                        const std::function<bool(const Execution&)>& is_odd) {
  Handle<OF_Kernel> kernel(nullptr, OF_DeleteKernel);
  Execution execution;
  if (execution.status = MakeKernel(call, &kernel); !execution.status.ok()) return execution;
  const auto run = [&](const Case& which) {
    OF_CallOptions options = {};
    options.struct_size = sizeof(options);
    options.num_threads = 1;
    std::vector<Tensor> inputs;
    for (const Tensor& input : which.inputs)
      inputs.push_back(detail::ToAbiForm(Repeated(input, SizesOf(input))));
    Execution result;
    result.status = CallWith(*kernel, which, options, std::move(inputs), &result.results);
    return result;
  };
  std::atomic<bool> has_begun = false, is_over = false;
  std::thread other([&] {
    for (has_begun = true; !is_over;) run(rival);
  });
  while (!has_begun) std::this_thread::yield();
  const auto end = std::chrono::steady_clock::now() + kTimeBesideRival;
  do execution = run(call);
  while (!is_odd(execution) && std::chrono::steady_clock::now() < end);
  is_over = true;
  other.join();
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
