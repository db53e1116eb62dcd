#include "framework/host/call.h"

#include <algorithm>
#include <condition_variable>
#include <optional>
#include <utility>

#include "framework/host/accelerator.h"
#include "framework/host/device_tensors.h"
#include "framework/host/parallel_for.h"
#include "framework/host/plugin_status.h"
#include "framework/host/substitutes.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// Whether a tensor from a kernel is in memory that the host made or lent, which may be shared. Any
// other memory belongs to the plugin, which may change or free it.
bool CameFromHost(const Tensor& tensor) {
  return IsHostMade(tensor.abi().buffer) || tensor.abi().make_writable != nullptr;
}

}  // namespace

__attribute__((tls_model("initial-exec"))) __thread Call* Call::current_ = nullptr;

// ---- The course of a call -----------------------------------------------------------------------

void Call::Start(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results, Done done,
                 void* user) noexcept {
  done_ = done;
  done_user_ = user;
  OF_Status* failure = Begin(kernel, arguments, results);
  if (failure == nullptr) failure = ComputeAnywhere();
  if (failure != nullptr) Finish(failure);
}

Status Call::Run(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept {
  if (!kernel.is_async()) {
    OF_Status* failure = Begin(kernel, arguments, results);
    return End(failure == nullptr ? ComputeAnywhere() : failure);
  }
  struct Waiter {
    std::mutex mutex;
    std::condition_variable finished;
    std::optional<Status> status;
  } waiter;
  const Done wake = [](void* user, Status status) {
    auto& waiter = *static_cast<Waiter*>(user);
    const std::lock_guard lock(waiter.mutex);
    waiter.status = std::move(status);
    waiter.finished.notify_one();
  };
  Start(kernel, arguments, results, wake, &waiter);
  std::unique_lock lock(waiter.mutex);
  waiter.finished.wait(lock, [&] { return waiter.status.has_value(); });
  return std::move(*waiter.status);
}

// An asynchronous kernel may end the call, and the call's owner may be destroyed, before Compute
// returns. So an asynchronous kernel must check its own launches.
OF_Status* Call::ComputeAnywhere() noexcept {
  const Accelerator* const accelerator = queue_.device;
  if (accelerator == nullptr) return Compute();
  const bool is_async = kernel_->is_async();
  const auto tell = [&](auto function) {
    return detail::Guard([&] { return accelerator->Ask(function); });
  };
  if (OF_Status* failure = tell(&OF_DeviceDecl::begin_kernel)) return failure;
  OF_Status* failure = Compute();
  Status launch = Status::Adopt(tell(&OF_DeviceDecl::end_kernel));
  return failure != nullptr || is_async ? failure : launch.Release();
}

OF_Status* Call::Begin(const Kernel& kernel, OF_Tensor* const* arguments,
                       OF_Tensor* results) noexcept {
  Point(kernel, arguments, results, /*is_plain=*/false);
  has_spec_shapes_ = false;
  return detail::Guard([&] {
    if (Accelerator* accelerator = kernel.device()) {
      OPFORGE_RETURN_IF_ERROR(accelerator->QueueFor({accelerator, environment_.stream}, &queue_));
      device = detail::ToAbi(kernel.site_->device_name);
      stream = queue_.stream;
    }
    if (bound().def().is_random) OPFORGE_RETURN_IF_ERROR(ReadSeed(arguments));
    if (kernel.substitutes_) substitutes();
    const auto is_variable = [](const OF_Tensor* input) {
      return input->maker_bits == kStandsForVariable;
    };
    if (std::any_of(inputs, inputs + node->num_inputs, is_variable)) {
      OPFORGE_RETURN_IF_ERROR(substitutes().ResolveVariables(kernel, queue_));
    }
    if (kernel.has_dims_) OPFORGE_RETURN_IF_ERROR(CheckInputShapes());
    return kernel.substitutes_ ? PrepareMutableInputs() : OkStatus();
  });
}

Status Call::End(OF_Status* failure) noexcept {
  for (int i = 0; i < node->num_outputs && failure == nullptr; ++i) {
    failure = detail::Guard(
        [&] { return i < bound().num_results() ? SettleOutput(i) : SettleNewValue(i); });
  }
  const Variable* unassigned = nullptr;  // A kernel cannot know a variable's name.
  if (std::exchange(is_substituting_, false)) {
    if (failure != nullptr) unassigned = substitutes_->FindUnassigned();
    substitutes_->End();
  }
  if (std::exchange(queue_, {}).device != nullptr) {
    device = detail::ToAbi(environment_.device);
    stream = nullptr;
  }
  if (failure == nullptr) return OkStatus();

  for (int i = 0; i < node->num_outputs; ++i) ClearTensor(&outputs[i]);
  const Status status = FromPlugin(failure);
  return Status::Adopt(detail::Guard([&] {
    if (unassigned != nullptr && status.code() == error::FAILED_PRECONDITION) {
      return bound().Blame(errors::FailedPrecondition(status.message(), ": variable '",
                                                      unassigned->name, "' is not initialised"));
    }
    return bound().Blame(status);
  }));
}

// A kernel may have assigned anything to its output Tensor, so everything is checked again here.
Status Call::SettleOutput(int32_t index) {
  Tensor& output = Tensor::FromAbi(outputs[index]);
  if (output.abi().maker_bits == kStandsForVariable) return OkStatus();
  const bool is_ref = !kernel_->is_plain_ && bound().output_argument(index).is_ref;
  if (!output.IsInitialized() || is_ref) {
    return errors::Internal("the kernel did not set output '", bound().OutputName(index), "'",
                            is_ref ? " to a variable" : "");
  }
  if (output.dtype() != bound().output_type(index) || output.abi().maker_bits != 0) {
    return errors::Internal("output '", bound().OutputName(index), "' must have type ",
                            bound().output_type(index), ", but the kernel gave it ", output);
  }
  OPFORGE_RETURN_IF_ERROR(CheckOutputShape(index, output.shape()));
  if (is_substituting_ && output.abi().make_writable != nullptr)
    substitutes_->FindCopy(output, &output);

  if (environment_.provider != nullptr && environment_.provider->Holds(index, output.abi())) {
    MarkReadOnly(&output.abi());
    return OkStatus();
  }
  Tensor provided;
  OPFORGE_RETURN_IF_ERROR(ProvideOutput(index, output.abi().shape, &provided));
  if (provided.abi().data != nullptr) {
    OPFORGE_RETURN_IF_ERROR(CopyElements(output, provided.abi(), queue_));
    output = std::move(provided);
  } else if (!CameFromHost(output) || DeviceOf(output.abi()) != kernel_->output_memory(index)) {
    OPFORGE_RETURN_IF_ERROR(CopyTensorTo(kernel_->output_memory(index), queue_, output, &output));
  }
  MarkReadOnly(&output.abi());
  return OkStatus();
}

// ---- Outputs ------------------------------------------------------------------------------------

Status Call::BlameOutput(int32_t index, const Status& status) const {
  return errors::InContext(status, "output '", bound().OutputName(index), "'");
}

// Leaves `tensor` with no data if the caller has no memory of its own for this output.
Status Call::ProvideOutput(int32_t index, const OF_Shape& shape, Tensor* tensor) {
  const DataType dtype = bound().output_type(index);
  if (environment_.provider == nullptr || detail::IsText(dtype)) return OkStatus();
  if (TensorBytes(dtype, shape) < 0) return BlameOutput(index, AllocationFailure(dtype, shape));
  tensor->abi().dtype = dtype;
  detail::CopyShape(shape, &tensor->abi().shape);
  Status status = environment_.provider->Provide(index, &tensor->abi());
  const Accelerator* memory = kernel_->output_memory(index);
  if (status.ok() && tensor->abi().data != nullptr && DeviceOf(tensor->abi()) != memory) {
    status = errors::InvalidArgument("the caller's memory for it must be on ",
                                     memory == nullptr ? "the CPU" : memory->DebugString());
  }
  return status.ok() ? OkStatus() : BlameOutput(index, status);
}

Status Call::AllocateOutput(int32_t index, const OF_Shape* shape) {
  detail::CheckIndex("output", index, node->num_outputs);
  if (outputs[index].dtype != DT_INVALID) {
    return errors::Internal("the kernel allocated output '", bound().OutputName(index), "' twice");
  }
  PartialTensorShape from_spec;
  if (shape == nullptr) {
    if (kernel_->has_dims_) OPFORGE_RETURN_IF_ERROR(SpecShapeOf(index, &from_spec));
    const Span<int64_t> sizes = from_spec.dim_sizes();
    if (from_spec.unknown_rank() || std::count(sizes.begin(), sizes.end(), -1) != 0) {
      return errors::Internal("the spec does not give the whole shape of output '",
                              bound().OutputName(index),
                              "', so the kernel must pass one to allocate_output");
    }
    shape = &from_spec.abi();
  } else {
    OPFORGE_RETURN_IF_ERROR(CheckOutputShape(index, TensorShape::FromAbi(*shape)));
  }

  OF_Tensor* const output = &outputs[index];
  if (environment_.provider != nullptr) {
    Status status = ProvideOutput(index, *shape, &Tensor::FromAbi(*output));
    // If the kernel may keep the output, it gets the host's memory, which SettleOutput copies.
    const bool may_use = !kernel_->may_keep_tensors_ || IsUnchanging(output->buffer);
    if (status.ok() && output->data != nullptr && may_use) return ZeroIfNeeded(output);
    ClearTensor(output);
    if (!status.ok()) return status;
  }
  const Status status = AllocateTensorOn(kernel_->output_memory(index), queue_,
                                         node->output_types[index], *shape, output);
  return status.ok() ? ZeroIfNeeded(output) : BlameOutput(index, status);
}

// A temporary is zeroed like an output, because set_output may turn it into an output.
Status Call::AllocateTemp(int32_t dtype, const OF_Shape& shape, bool on_cpu,
                          OF_Tensor* tensor) const {
  const Temporaries& offered = environment_.temporaries;
  if (OPFORGE_UNLIKELY(offered.allocate != nullptr && !on_cpu && queue_.device != nullptr &&
                       detail::IsValidType(dtype) && !detail::IsText(dtype))) {
    OPFORGE_RETURN_IF_ERROR(ValidateShape(shape, /*may_be_partial=*/false));
    Tensor made;
    made.abi().dtype = dtype;
    detail::CopyShape(shape, &made.abi().shape);
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(offered.allocate(offered.user, &made.abi())));
    new (tensor) Tensor(std::move(made));
  } else {
    OPFORGE_RETURN_IF_ERROR(
        AllocateTensorOn(on_cpu ? nullptr : queue_.device, queue_, dtype, shape, tensor));
  }
  return ZeroIfNeeded(tensor);
}

Status Call::AllocateOnDevice(int32_t dtype, const OF_Shape& shape, OF_Tensor* tensor) {
  const Queue queue =
      current_ != nullptr ? current_->queue_ : Queue{Kernel::DeviceUnderConstruction()};
  if (current_ == nullptr && queue.device == nullptr) {
    return errors::FailedPrecondition(
        "a device's memory can be allocated only in a kernel's constructor or during its call, and "
        "not on a thread of the kernel's own");
  }
  OPFORGE_RETURN_IF_ERROR(AllocateTensorOn(queue.device, queue, dtype, shape, tensor));
  return FillWithZeros(*tensor, queue, {});
}

OF_Status* Call::ZeroOutput(int32_t index) noexcept {
  const size_t bytes = Tensor::FromAbi(outputs[index]).TotalBytes();
  if (bytes > allocator::kMaxSmall)
    return detail::Guard([&] { return ZeroIfNeeded(&outputs[index]); });
  std::memset(outputs[index].data, 0, bytes);
  return nullptr;
}

Status Call::ZeroIfNeeded(OF_Tensor* tensor) const {
  return kernel_->needs_zeros_ ? FillWithZeros(*tensor, queue_, environment_.threads) : OkStatus();
}

Status Call::SetOutput(int32_t index, const Tensor& tensor) {
  detail::CheckIndex("output", index, node->num_outputs);
  Tensor& output = Tensor::FromAbi(outputs[index]);
  if (CameFromHost(tensor) && tensor.abi().maker_bits == 0) {
    output = tensor;
    return OkStatus();
  }
  Status status = ValidateView(tensor.abi());
  if (status.ok()) status = CopyTensorTo(kernel_->output_memory(index), queue_, tensor, &output);
  return status.ok() ? OkStatus() : BlameOutput(index, status);
}

Status Call::ForwardInput(int32_t input, int32_t output, const TensorShape& shape,
                          int32_t* forwarded) {
  detail::CheckIndex("input", input, node->num_inputs);
  detail::CheckIndex("output", output, node->num_outputs);
  const Tensor& from = Tensor::FromAbi(*inputs[input]);
  *forwarded = from.abi().make_writable == nullptr && IsExclusive(from.abi().buffer) &&
               !bound().input_argument(input).is_mutable &&
               from.dtype() == bound().output_type(output) && !detail::IsText(from.dtype()) &&
               DeviceOf(from.abi()) == kernel_->output_memory(output) &&
               !bound().input_argument(input).is_ref && environment_.provider == nullptr &&
               Tensor::FromAbi(outputs[output]).CopyFrom(from, shape);
  return OkStatus();
}

// ---- The dimensions in the op's spec ------------------------------------------------------------

// These functions evaluate the spec only when the memo has no answer, or to report an error.
Status Call::CheckInputShapes() {
  ShapeMemo& memo = kernel_->memo_;
  // A variable that has no value yet passes any check, so its shape must not be remembered.
  bool have_values = true;
  for (int i = 0; i < node->num_inputs; ++i)
    have_values &= inputs[i]->dtype == node->input_types[i];
  has_spec_shapes_ = have_values && memo.Recall(*node, inputs, &spec_shapes_);
  if (has_spec_shapes_) return OkStatus();
  SpecDims dims;
  OPFORGE_RETURN_IF_ERROR(dims.Bind(bound(), inputs));
  if (have_values) memo.Remember(bound(), inputs, dims);
  has_spec_shapes_ = have_values && memo.Recall(*node, inputs, &spec_shapes_);
  return OkStatus();
}

Status Call::CheckOutputShape(int32_t index, const TensorShape& shape) const {
  if (!kernel_->has_dims_ || (has_spec_shapes_ && spec_shapes_.Allows(index, shape.abi()))) {
    return OkStatus();
  }
  SpecDims dims;
  OPFORGE_RETURN_IF_ERROR(dims.Bind(bound(), inputs));
  return dims.CheckOutput(index, shape);
}

Status Call::SpecShapeOf(int32_t index, PartialTensorShape* shape) const {
  if (has_spec_shapes_) {
    *shape = PartialTensorShape::FromAbi(spec_shapes_.outputs[index]);
    return OkStatus();
  }
  SpecDims dims;
  OPFORGE_RETURN_IF_ERROR(dims.Bind(bound(), inputs));
  return dims.OutputShape(index, shape);
}

Status Call::NamedDim(std::string_view name, int64_t* size) const {
  if (!kernel_->has_dims_) {
    return errors::InvalidArgument("the op's spec has no dimensions, so none is named '", name,
                                   "'");
  }
  const std::vector<std::string>& names = bound().def().dim_names;
  if (const auto found = std::find(names.begin(), names.end(), name);
      has_spec_shapes_ && found != names.end()) {
    *size = spec_shapes_.named_sizes[found - names.begin()];
    if (*size >= 0) return OkStatus();
  }
  SpecDims dims;
  OPFORGE_RETURN_IF_ERROR(dims.Bind(bound(), inputs));
  return dims.NamedSize(name, size);
}

// ---- Threads ------------------------------------------------------------------------------------

Status Call::ParallelFor(int64_t total, int64_t unit_cost, OF_RangeFn body, void* user) {
  struct Loop {
    Call* call;
    OF_RangeFn body;
    void* user;
  } loop = {this, body, user};
  const OF_RangeFn within_call = [](void* state, int64_t begin, int64_t end, int32_t worker) {
    const auto& loop = *static_cast<Loop*>(state);
    Call* const outer = std::exchange(current_, loop.call);
    OF_Status* failure = loop.body(loop.user, begin, end, worker);
    current_ = outer;
    return failure;
  };
  return host::ParallelFor(environment_.threads, total, unit_cost, within_call, &loop);
}

// ---- Random numbers -----------------------------------------------------------------------------

Status Call::ReadSeed(OF_Tensor* const* arguments) {
  const BoundOp& given = kernel_->node();
  has_lent_seed_ = false;
  if (!given.has_seed()) {
    seed_ = kernel_->extras().seeds.Draw(given.node_name());
    return OkStatus();
  }
  const Tensor& seed = Tensor::FromAbi(*arguments[given.num_inputs - 1]);
  if (seed.abi().maker_bits != 0 || seed.NumElements() != 2)
    return errors::InvalidArgument("the seed must be two int32 numbers, but is ", seed);
  std::memcpy(&seed_, seed.data(), sizeof(seed_));
  return OkStatus();
}

uint64_t Call::Seed() const {
  if (bound().def().is_random) return seed_;
  throw Error(errors::FailedPrecondition(
      "the kernel needs a random seed, so the op must be declared with .SetIsRandom()"));
}

// ---- Variables ----------------------------------------------------------------------------------

Variable* Call::InputVariable(int32_t input) {
  detail::CheckIndex("input", input, node->num_inputs);
  Variable* variable = is_substituting_ ? substitutes_->VariableOf(input) : nullptr;
  if (variable == nullptr)
    throw Error(errors::Internal("input '", bound().InputName(input), "' is not a Ref"));
  return variable;
}

Status Call::SetVariableOutput(int32_t output, Variable* variable) {
  detail::CheckIndex("output", output, node->num_outputs);
  if (!bound().output_argument(output).is_ref) {
    return errors::Internal("output '", bound().OutputName(output), "' is not a Ref");
  }
  ClearTensor(&outputs[output]);
  outputs[output].dtype = bound().output_type(output);
  outputs[output].maker_bits = kStandsForVariable;
  outputs[output].data = variable;
  return OkStatus();
}

Status Call::OutputVariable(int32_t output, std::string_view name) {
  Variable* variable = kernel_->variable_.load(std::memory_order_acquire);
  if (variable == nullptr || variable->name != name) {
    variable = resources().FindVariable(name);
    kernel_->variable_.store(variable, std::memory_order_release);
  }
  return SetVariableOutput(output, variable);
}

Status Call::ForwardVariable(int32_t input, int32_t output) {
  return SetVariableOutput(output, InputVariable(input));
}

Status Call::AssignVariable(int32_t input, const Tensor& value) {
  Variable* variable = InputVariable(input);
  OPFORGE_RETURN_IF_ERROR(ValidateTensor(value.abi()));
  if (value.dtype() != bound().input_type(input)) {
    return errors::Internal("variable '", variable->name, "' has type ", bound().input_type(input),
                            ", but was assigned ", value);
  }
  // The kernel may go on to write to the variable, so it must not share memory with anything.
  return CopyTensorTo(kernel_->declared_input_memory(input), queue_, value, &variable->value);
}

// ---- Inputs that a kernel writes to -------------------------------------------------------------

void Call::DeleteSubstitutes::operator()(Substitutes* substitutes) const { delete substitutes; }

Call::Substitutes& Call::substitutes() {
  if (substitutes_ == nullptr) substitutes_.reset(new Substitutes);
  if (!is_substituting_) substitutes_->Begin(kernel_->node(), this);
  is_substituting_ = true;
  return *substitutes_;
}

OF_Status* MakeWritable(OF_Tensor* tensor, void** data) {
  return detail::Guard([&] {
    Tensor& self = Tensor::FromAbi(*tensor);
    if (self.TotalBytes() == 0) return OkStatus();
    Call* const call = Call::current_;
    const Queue queue = call == nullptr ? Queue() : call->queue_;
    if (call != nullptr && self.is_dense()) {
      const std::lock_guard lock(call->mutex_);
      Call::Substitutes& substitutes = call->substitutes();
      OPFORGE_RETURN_IF_ERROR(substitutes.CopyInputUnder(self, queue));
      if (Tensor part; substitutes.FindCopy(self, &part)) {
        *data = part.abi().data;
        if (!substitutes.IsInput(tensor)) self = std::move(part);
        return OkStatus();
      }
    }
    // Other cases get a plain copy: an attr, a strided input, an input that was kept from an
    // earlier call, or a request from one of the kernel's own threads.
    OPFORGE_RETURN_IF_ERROR(CopyTensorTo(DeviceOf(*tensor), queue, self, &self));
    *data = tensor->data;
    return OkStatus();
  });
}

}  // namespace opforge::host
