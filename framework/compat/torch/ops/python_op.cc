// The op "Extension>NAME", through which Python calls a function exactly as C++ would: on the
// caller's own memory, with results of any type, and with a tape that lasts until the backward
// pass.
//
// A request is a tuple of a command and its arguments. wire.h has the format.

#include <algorithm>
#include <mutex>

#include "framework/compat/torch/aten/tape.h"
#include "framework/compat/torch/ops/kernels.h"
#include "framework/compat/torch/ops/reply.h"
#include "framework/compat/torch/ops/spec.h"
#include "framework/compat/torch/ops/wire.h"

namespace opforge::aten {
namespace {

IValue Dict(IValues keys_and_values) { return {std::move(keys_and_values), IValue::kDict}; }

IValue Describe(const Function& function) {
  IValues parameters, results;
  for (const Parameter& parameter : function.parameters) {
    const Source* source = function.has_op ? &function.sources[parameters.size()] : nullptr;
    const bool is_passed =
        source != nullptr && (source->kind == Source::kInput || source->kind == Source::kAttr);
    parameters.push_back(Dict({"name", parameter.name, "type", parameter.type, "has_default",
                               parameter.default_value.has_value(), "default",
                               parameter.default_value.value_or(IValue()), "is_keyword_only",
                               parameter.is_keyword_only, "is_written", parameter.is_written,
                               "in_op", is_passed ? source->name : ""}));
  }
  for (const Parameter& result : function.results) results.emplace_back(result.type);
  const bool has_autograd =
      function.Find({at::DispatchKey::CatchAll, at::DispatchKey::Autograd,
                     at::DispatchKey::AutogradCPU, at::DispatchKey::AutogradCUDA}) != nullptr;
  IValues autocasts_on;
  if (function.Find({at::DispatchKey::AutocastCPU}) != nullptr) autocasts_on.emplace_back("cpu");
  if (function.Find({at::DispatchKey::AutocastCUDA}) != nullptr) autocasts_on.emplace_back("cuda");
  return Dict({"space",
               function.space,
               "name",
               function.name,
               "schema",
               function.has_signature ? function.Schema() : "",
               "doc",
               function.doc,
               "parameters",
               parameters,
               "results",
               results,
               "obstacle",
               function.obstacle,
               "op",
               function.has_op ? function.op : "",
               "is_specified",
               function.is_specified,
               "has_autograd",
               has_autograd,
               "has_registered_gradient",
               function.has_registered_gradient,
               "autocasts_on",
               autocasts_on,
               "has_meta",
               function.Find({at::DispatchKey::Meta}) != nullptr,
               "suggestion",
               SuggestedFile(function)});
}

IValue Describe(const Extension& extension) {
  IValues functions, types;
  for (const Function& function : extension.functions) functions.push_back(Describe(function));
#define OPFORGE_ADD(T, Name, number, NAME) \
  types.insert(types.end(), {static_cast<int>(DT_##NAME), number});
  OPFORGE_FOR_EACH_SCALAR_TYPE(OPFORGE_ADD)
#undef OPFORGE_ADD
  return Dict({"functions", functions, "constants", Dict(extension.constants), "enums",
               extension.enums, "classes", extension.classes, "types", Dict(types), "is_random",
               may_draw_random_numbers});
}

// The tapes of the calls whose backward pass may still come. Python holds each by a ticket.
class Tapes {
 public:
  static Tapes& Get() {
    static auto* const tapes = new Tapes;
    return *tapes;
  }

  int64_t Keep(std::shared_ptr<Tape> tape) {
    const std::lock_guard lock(mutex_);
    return tapes_[++last_] = std::move(tape), last_;
  }

  std::shared_ptr<Tape> Find(int64_t ticket, bool releases) {
    const std::lock_guard lock(mutex_);
    const auto found = tapes_.find(ticket);
    TORCH_CHECK(found != tapes_.end(),
                "the forward pass has been released, as it is by a hook that copies saved tensors");
    return releases ? std::move(tapes_.extract(found).mapped()) : found->second;
  }

 private:
  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<Tape>> tapes_;
  int64_t last_ = 0;
};

// The op's input tensors, after the request. Their storages are marked as inputs only during this
// call, because the function may keep a tensor for a later call.
struct Inputs {
  explicit Inputs(const OpKernelContext& context) {
    for (int i = 1; i < context.num_inputs(); ++i) {
      storages.push_back(tensors.emplace_back(FromSdk(context.input(i))).impl().storage);
      storages.back()->input = i - 1;
    }
  }
  Inputs(const Inputs&) = delete;
  ~Inputs() {
    for (const std::shared_ptr<Storage>& storage : storages) storage->input = -1;
  }

  Tensors tensors;
  std::vector<std::shared_ptr<Storage>> storages;
};

// Applies the caller's PyTorch settings to the call. `caller` holds the fields of Python's
// `Caller`, in order.
void Imitate(const IValues& caller, const Tensors& inputs, CallScope* call) {
  const Sizes requiring = caller.at(0).toIntVector();
  at::GradMode::set_enabled(caller.at(1).toBool());
  if (!requiring.empty() && at::GradMode::is_enabled()) call->tape = std::make_shared<Tape>();
  for (const int64_t index : requiring) {
    HistoryOf(inputs.at(index)).is_required = true;
    if (call->tape != nullptr) call->tape->Watch(inputs[index]);
  }
  call->generator_state = caller.at(2).toStringRef();
  if (!caller.at(3).isNone()) call->default_type = caller[3].toScalarType();
  if (!caller.at(4).isNone()) call->autocast_type = caller[4].toScalarType();
}

class PythonKernel : public CheckedKernel {
 public:
  using CheckedKernel::CheckedKernel;

 private:
  void Run(OpKernelContext* context) override {
    CallScope call(context);
    const Inputs given(*context);
    const Tensors& inputs = given.tensors;
    const IValue request = Decode(context->input(0).tensor_data(), [&](const Sizes& numbers) {
      if (numbers.at(0) == kInput) return inputs.at(numbers.at(1));
      return at::empty(at::IntArrayRef(numbers).slice(2),
                       at::dtype(IValue(numbers[1]).toScalarType()).device(at::kMeta));
    });
    const IValues& parts = request.toList();
    const std::string& command = parts.at(0).toStringRef();
    IValue answer;
    if (command == "call") {
      answer = Call(&call, parts, inputs);
    } else if (command == "describe") {
      answer = Describe(Extension::Get());
    } else {
      const std::shared_ptr<Tape> tape =
          Tapes::Get().Find(parts.at(1).toInt(), command == "release");
      if (command == "backward") answer = tape->Differentiate(parts.at(2).toTensorVector());
    }
    Reply(&call, inputs).Send(answer);
  }

  // Runs a "call" request, which holds a function's index, its arguments and the caller's settings.
  // Returns a tuple of the result, a record of each input that changed, the tape's ticket or 0, the
  // indices of the inputs that the tape reads, and the number of random words drawn.
  static IValue Call(CallScope* call, const IValues& request, const Tensors& inputs) {
    Imitate(request.at(3).toList(), inputs, call);
    std::vector<View> before;
    for (In input : inputs) before.push_back(input.impl());
    const IValue result =
        Extension::Get()
            .functions.at(request.at(1).toInt())
            .Call(request.at(2).toList(),
                  call->autocast_type ? at::DispatchKey::Autocast : at::DispatchKey::Autograd);

    IValues changes, saved;
    // The gradients arrive in this order: the results, and then the written inputs.
    Tensors outputs;
    ForEachTensor(result, [&](In tensor) { outputs.push_back(tensor); });
    for (size_t i = 0; i < inputs.size(); ++i) {
      const View &old = before[i], &now = inputs[i].impl();
      const bool has_moved = now.storage != old.storage || now.storage->input < 0 ||
                             now.sizes != old.sizes || now.strides != old.strides;
      const bool has_gradient = call->tape != nullptr && call->tape->Overwrites(inputs[i]);
      if (has_moved || old.storage->version != 0) {
        changes.emplace_back(
            std::make_tuple(i, has_moved ? inputs[i].detach() : at::Tensor(), has_gradient));
        outputs.push_back(inputs[i]);
      }
      if (call->tape != nullptr && call->tape->Saves(static_cast<int>(i))) saved.emplace_back(i);
    }
    const auto is_on_tape = [&](In output) { return call->tape->Has(output); };
    const bool is_recorded =
        call->tape != nullptr && std::any_of(outputs.begin(), outputs.end(), is_on_tape);
    if (is_recorded) call->tape->SetOutputs(outputs);
    return std::make_tuple(result, changes, is_recorded ? Tapes::Get().Keep(call->tape) : 0, saved,
                           call->num_words_drawn);
  }
};

}  // namespace

void DeclarePythonOp() {
  const Extension& extension = Extension::Get();
  const bool has_function = !extension.functions.empty();
  const std::string op = "Extension>" + (has_function ? extension.functions[0].op : "Classes");
  const Place place = has_function ? extension.functions[0].place : Place{__FILE__, __LINE__};
  OpDefBuilder builder(op, place.file, place.line);
  builder.Attr("OnCpu: list(type) >= 0", 0)
      .Attr("OnGpu: list(type) >= 0", 0)
      .Attr("num_cpu: int >= 0", 0)
      .Attr("num_gpu: int >= 0", 0);
  builder.Input("request: uint8", 0)
      .Input("on_cpu: strided OnCpu", 0)
      .Input("on_gpu: strided OnGpu", 0);
  builder.Output("reply: uint8", 0)
      .Output("cpu_results: num_cpu * uint8", 0)
      .Output("gpu_results: num_gpu * uint8", 0);
  builder.Doc(
      "Lets OpForge's Python package call the functions of this PyTorch extension. Do not call it "
      "yourself.");
  if (may_draw_random_numbers) builder.SetIsRandom();
  // The op writes to inputs that are not declared mutable, so its shape function always fails,
  // which keeps the op out of graphs.
  builder.SetShapeFn([](shape_inference::InferenceContext* /*context*/) {
    return errors::InvalidArgument("this op is for OpForge's Python package alone");
  });
  static_cast<void>(static_cast<bool>(builder));
  Register<PythonKernel>(op, place, {"request", "on_cpu", "reply", "cpu_results"});
  detail::DeclareGradient(op, place.file, place.line);
}

}  // namespace opforge::aten
