#include "tools/check/execute.h"

#include "opforge/cc/node_builder.h"
#include "opforge/cc/session.h"
#include "tools/check/verdict.h"

namespace opforge::check {
namespace {

constexpr size_t kLargestOutput = size_t{16} << 20;

void TellOverrun(const std::string& name, const std::string& message) {
  tell::Found(Kind::kOutOfBounds, name, message);
}

std::string InputLabel(const Case& call, size_t input) {
  return StrCat("input '", call.InputName(input), "'");
}

std::string OutputLabel(const OutputInfo& output) { return StrCat("output '", output.name, "'"); }

// Copies in the ABI's form. Text has no guards, as a kernel's strings are copies of its own.
std::vector<Tensor> GuardInputs(const Case& call, const Conditions& conditions) {
  std::vector<Tensor> copies;
  for (const Tensor& input : call.inputs) {
    if (detail::IsText(input.dtype())) {
      copies.push_back(detail::PackStrings(input));
      continue;
    }
    const std::string label = InputLabel(call, copies.size());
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
      tell::Found(Kind::kChangedInput, InputLabel(call, i),
                  StrCat("changes element ", PlaceOf(given, at), " of ", InputLabel(call, i),
                         " from ", ElementText(given, at), " to ", ElementText(now, at)));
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
        !AllocateGuarded(OutputLabel(outputs[index]), conditions.guard, conditions.poison, abi)) {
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

std::string FirstDevice(const Case& call) {
  const auto& all = call.subject->devices;
  if (all.size() == all.count(kCpu)) return kCpu;
  const std::vector<std::string> devices = call.subject->DevicesFor(call.variant());
  return devices.empty() ? kCpu : devices[0];
}

Status CallKernel(const Case& call, const Conditions& conditions, std::vector<Tensor> inputs,
                  std::vector<Result>* results) {
  const Signature signature(call);
  OF_Kernel* made = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_NewKernel(call.subject->op.get(), &signature, &made)));
  const Handle<OF_Kernel> kernel(made, OF_DeleteKernel);

  GuardedOutputs memory = {conditions, DescribeOutputs(*call.subject, *OF_KernelNode(made)), {}};
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.user = &memory;
  options.allocate_output = GuardedOutputs::Allocate;
  options.num_threads = conditions.threads;
  std::vector<Tensor> outputs(memory.outputs.size());
  const Status status = Status::Adopt(
      OF_CallKernel(made, detail::AbiArray(&inputs), detail::AbiArray(&outputs), &options));
  for (const Tensor& output : memory.given) CheckPadding(output, TellOverrun);
  for (size_t i = 0; status.ok() && i < outputs.size(); ++i)
    results->push_back({OutputLabel(memory.outputs[i]), detail::ToCppForm(outputs[i])});
  return status;
}

// A graph of calls that run one after another. Nothing is known of any shape, so that no shape
// function keeps a case from its kernel.
class Sequence {
 public:
  void Add(const Case& call, const std::vector<Tensor>& values, const std::string& device) {
    OutputList inputs;
    variables_.clear();
    for (size_t i = 0; i < values.size(); ++i) {
      const DataType dtype = values[i].dtype();
      Output input = resource_;
      if (dtype != DT_RESOURCE || !resource_.valid()) {
        input = AddPlaceholder(root_, dtype, PartialTensorShape());
        feeds_.emplace_back(input, values[i]);
      }
      if (call.ArgumentOf(i).is_ref) {
        input = NewVariable(input);
        variables_.emplace_back(InputLabel(call, i), input);
      }
      inputs.push_back(input);
    }
    last_ = AddCall(AfterLast().WithDevice(device + ":0"), call, inputs);
    for (int i = 0; i < last_.num_outputs(); ++i) {
      if (last_.output(i).type() == DT_RESOURCE) resource_ = last_.output(i);
    }
  }

  // `subject` is the last call's.
  Status Run(const Subject& subject, int threads, std::vector<Result>* results) {
    OPFORGE_RETURN_IF_ERROR(root_.status());
    std::vector<Fetch> fetches;
    std::vector<size_t> places;
    const auto add = [&](std::string name, Output fetched) {
      if (fetched.valid()) {
        fetches.push_back(fetched);
        places.push_back(results->size());
      }
      results->push_back({std::move(name), Tensor()});
    };
    for (const OutputInfo& output : DescribeOutputs(subject, *OF_OperationNode(last_.handle()))) {
      const int index = static_cast<int>(results->size());
      add(OutputLabel(output), output.argument->is_ref ? Output() : last_.output(index));
    }
    for (const auto& [name, variable] : variables_)
      add(name, NodeBuilder(AfterLast(), "Identity").Input(variable).Finish().output(0));

    Session session({"", "inline", threads});
    std::vector<Tensor> values;
    OPFORGE_RETURN_IF_ERROR(session.Create(root_));
    OPFORGE_RETURN_IF_ERROR(session.Run(feeds_, fetches, {last_}, &values));
    for (size_t i = 0; i < values.size(); ++i) (*results)[places[i]].value = values[i];
    return OkStatus();
  }

 private:
  Scope AfterLast() const {
    return last_.valid() ? root_.WithControlDependencies(std::vector{last_}) : root_;
  }

  Output NewVariable(Output value) const {
    const Operation variable = NodeBuilder(root_, "VariableV2")
                                   .Attr("dtype", value.type())
                                   .Attr("shape", PartialTensorShape())
                                   .Finish();
    return NodeBuilder(root_, "Assign").Input(variable.output(0)).Input(value).Finish().output(0);
  }

  const Scope root_ = Scope::NewRootScope();
  std::vector<Feed> feeds_;
  Operation last_;
  Output resource_;
  std::vector<std::pair<std::string, Output>> variables_;  // Of the last call.
};

Status RunSession(const Case& call, const Conditions& conditions, const std::vector<Tensor>& inputs,
                  std::vector<Result>* results) {
  Sequence sequence;
  for (const Case& earlier : call.before)
    sequence.Add(earlier, earlier.inputs, FirstDevice(earlier));
  sequence.Add(call, inputs, conditions.device);
  return sequence.Run(*call.subject, conditions.threads, results);
}

}  // namespace

Execution Execute(const Case& call, Conditions conditions) {
  if (conditions.device.empty()) conditions.device = FirstDevice(call);
  WatchGuards(TellOverrun);
  const Subject& subject = *call.subject;
  const bool needs_session = subject.has_ref() || subject.takes_resource() ||
                             subject.gives_resource() || !call.before.empty() ||
                             conditions.device != kCpu;
  Execution execution;
  execution.status = Status::Adopt(detail::Guard([&] {
    OPFORGE_RETURN_IF_ERROR(OpenDevice(conditions.device));
    execution.has_device = true;
    const std::vector<Tensor> inputs = GuardInputs(call, conditions);
    const Status status = needs_session ? RunSession(call, conditions, inputs, &execution.results)
                                        : CallKernel(call, conditions, inputs, &execution.results);
    CheckInputs(call, inputs);
    return status;
  }));
  return execution;
}

Status InferShapes(const Case& call, const std::vector<OF_KnownInput>& known,
                   std::vector<PartialTensorShape>* shapes) {
  const Signature signature(call);
  OF_Inference* made = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      Status::Adopt(OF_InferShapes(call.subject->op.get(), &signature, known.data(), &made)));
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

Output AddPlaceholder(const Scope& scope, DataType dtype, const PartialTensorShape& shape) {
  return NodeBuilder(scope, "Placeholder")
      .Attr("dtype", dtype)
      .Attr("shape", shape)
      .Finish()
      .output(0);
}

Operation AddCall(const Scope& scope, const Case& call, const OutputList& inputs) {
  NodeBuilder builder(scope, call.subject->name());
  auto first = inputs.begin();
  for (const int32_t size : call.argument_sizes) {
    builder.InputList(OutputList(first, first + size));
    first += size;
  }
  return builder.Attrs(Signature(call).attr_list()).Finish();
}

}  // namespace opforge::check
