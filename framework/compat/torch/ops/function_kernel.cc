// The kernel and the shape function of a function's own op.

#include <atomic>
#include <cstring>
#include <mutex>

#include "framework/compat/torch/ops/arguments.h"
#include "framework/compat/torch/ops/kernels.h"
#include "framework/compat/torch/ops/spec.h"

namespace opforge::aten {
namespace {

// The outputs of one call. Outputs whose shapes the spec gives are allocated before the function
// runs. When the function makes a tensor of the same size in bytes as such an output, the tensor
// borrows that output's memory, so a result usually needs no copy.
class Outputs {
 public:
  Outputs(const Function& function, CallScope* call)
      : context_(call->context), slots_(context_->num_outputs()) {
    for (const std::string& name : function.shaped_outputs) {
      int index = 0, end = 0;
      detail::ThrowIfFailed(context_->OutputRange(name, &index, &end).Release());
      for (Tensor* output = nullptr; index < end && context_->output_type(index) != DT_STRING;
           ++index) {
        detail::ThrowIfFailed(context_->allocate_output(index, &output).Release());
        slots_[index].tensor = FromSdk(*output);
      }
    }
  }
  Outputs(const Outputs&) = delete;

  // A tensor that the function has kept, as in a static variable, gets memory of its own.
  ~Outputs() noexcept(false) {
    results_.clear();
    for (const Slot& slot : slots_) {
      if (slot.lent.use_count() > 1)
        Reallocate(slot.lent.get(), slot.lent->bytes, slot.tensor.device());
    }
  }

  std::shared_ptr<Storage> Offer(int64_t bytes, at::Device device) {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) {
      const bool is_free = slot.tensor.defined() && slot.lent.use_count() < 2;
      if (is_free && static_cast<int64_t>(slot.tensor.nbytes()) == bytes &&
          slot.tensor.device() == device)
        return Lend(&slot);
    }
    return nullptr;
  }

  // Returns an output that is a parameter of the function. It starts as zeros.
  at::Tensor Fill(const Source& source, int index) {
    TORCH_CHECK(slots_[index].tensor.defined(), "the function is given the output '", source.name,
                "' to fill, so the spec must state its whole shape");
    View view = slots_[index].tensor.impl();
    view.storage = Lend(&slots_[index]);
    return results_[index] = at::Tensor(std::move(view)).zero_();
  }

  void Set(int index, const IValue& leaf) {
    if (context_->output_type(index) != DT_STRING)
      return void(results_[index] = LeafTensor(leaf, ToScalarType(context_->output_type(index))));
    Tensor* text = nullptr;
    detail::ThrowIfFailed(context_->allocate_output(index, {}, &text).Release());
    text->scalar<std::string>()() = leaf.toStringRef();
  }

  void Deliver() {
    // A result that borrowed the memory of a different output is copied before that output is
    // written.
    for (auto& [index, result] : results_) {
      for (const Slot& slot : slots_) {
        if (&slot != &slots_[index] && slot.lent == result.impl().storage) result = result.clone();
      }
    }
    for (const auto& [index, result] : results_) Deliver(index, result);
  }

 private:
  struct Slot {
    at::Tensor tensor;  // Undefined if the spec leaves the output's shape open.
    std::shared_ptr<Storage> lent;
  };

  static std::shared_ptr<Storage> Lend(Slot* slot) {
    slot->lent = std::make_shared<Storage>();
    slot->lent->begin = static_cast<char*>(slot->tensor.data_ptr());
    slot->lent->bytes = static_cast<int64_t>(slot->tensor.nbytes());
    slot->lent->owner = slot->tensor.impl().storage->owner;
    return slot->lent;
  }

  void Deliver(int index, In result) {
    const DataType wanted = context_->output_type(index), found = ToDataType(result.scalar_type());
    TORCH_CHECK(found == wanted, "result ", index, " has type ", DataTypeString(found),
                ", but the op's spec and attrs give it the type ", DataTypeString(wanted));
    at::Tensor output = slots_[index].tensor;
    if (!output.defined()) {
      Tensor* made = nullptr;
      detail::ThrowIfFailed(
          context_->allocate_output(index, TensorShape(result.sizes().vec()), &made).Release());
      output = FromSdk(*made);
    }
    TORCH_CHECK(result.sizes() == output.sizes(), "result ", index, " has the shape ",
                result.sizes(), ", but the op's spec gives it ", output.sizes());
    output.copy_(result);
  }

  OpKernelContext* const context_;
  std::vector<Slot> slots_;
  std::map<int, at::Tensor> results_;
  std::mutex mutex_;
};

class FunctionKernel : public CheckedKernel {
 public:
  explicit FunctionKernel(OpKernelConstruction* construction)
      : CheckedKernel(construction), function_(Extension::Get().FunctionOf(type_string())) {}

 private:
  void Run(OpKernelContext* context) override {
    CallScope call(context);
    const bool checks = !function_.is_specified || (!is_checked_ && call.device().is_cpu());
    Outputs outputs(function_, &call);
    std::map<int, std::pair<const Source*, at::Tensor>> given;
    const IValues arguments =
        ReadArguments(function_, *context, [&](const Source& source, int index) {
          if (source.kind == Source::kOutput) return outputs.Fill(source, index);
          return (given[index] = {&source, Input(context, source, index, checks)}).second;
        });
    call.offer = [&](int64_t bytes, at::Device device) { return outputs.Offer(bytes, device); };
    const IValues leaves = Leaves(function_, function_.Call(arguments));
    call.offer = nullptr;

    const std::vector<int> indices = ResultIndices(function_, *context, leaves.size());
    for (size_t i = 0; i < leaves.size(); ++i) outputs.Set(indices[i], leaves[i]);
    outputs.Deliver();
    for (const auto& [index, input] : given) {
      if (input.first->is_mutable || checks)
        Settle(*input.first, context->input(index), input.second);
    }
    is_checked_ = true;
  }

  // Copies the function's changes back to a mutable input, or checks that any other input is
  // unchanged. `after` is the tensor that the function was given for `input`.
  void Settle(const Source& source, const Tensor& input, In after) const {
    const at::Tensor before = FromSdk(input);
    if (source.is_mutable) {
      TORCH_CHECK(after.numel() == before.numel(), function_.name, " resized '", source.name,
                  "' to ", after.sizes(), ", but an op's input keeps its shape");
      if (after.data_ptr() != before.data_ptr()) before.copy_(after.reshape_as(before));
      return;
    }
    TORCH_CHECK(after.sizes() == before.sizes() &&
                    std::memcmp(DenseOnCpu(before).data_ptr(), DenseOnCpu(after).data_ptr(),
                                before.nbytes()) == 0,
                function_.name, " writes to '", source.name, "', which its ",
                function_.is_specified ? "spec" : "signature",
                " does not say, so the write would be lost here. ",
                "Add a file like this to the build, and declare that input as mutable:\n\n",
                SuggestedFile(function_));
  }

  // Returns the tensor that the function is given for an input. A write through a raw pointer
  // cannot be intercepted, so if `checks` is set, the function gets a copy of each immutable input,
  // which Settle later compares with the original. Every call checks if the author has given no
  // spec. Otherwise, only the first call on the CPU checks.
  at::Tensor Input(OpKernelContext* context, const Source& source, int index, bool checks) const {
    at::Tensor tensor =
        FromSdk(source.is_mutable ? context->mutable_input(index) : context->input(index));
    if (!source.is_mutable && checks) tensor = tensor.clone();
    if (!source.is_mutable && !function_.is_specified) return tensor;
    tensor.impl().storage->input = index;
    tensor.impl().storage->is_read_only = !source.is_mutable;
    return tensor;
  }

  const Function& function_;
  std::atomic<bool> is_checked_ = false;
};

}  // namespace

void DeclareKernels(const Function& function) {
  Register<FunctionKernel>(function.op, function.place);
}

OF_Status* InferShapesWithMeta(void* user, OF_ShapeFrame* frame) {
  const Function& function = *static_cast<const Function*>(user);
  return detail::Guard([&] {
    shape_inference::InferenceContext context(frame);
    for (int i = 0; i < context.num_inputs(); ++i) {
      if (context.has_input(i) && !context.FullyDefined(context.input(i))) return OkStatus();
    }
    try {
      const IValues arguments =
          ReadArguments(function, context, [&](const Source& /*source*/, int index) {
            const PartialTensorShape shape = context.ToPartialTensorShape(context.input(index));
            const at::IntArrayRef sizes(shape.dim_sizes().data(), shape.dims());
            return at::empty(sizes,
                             at::dtype(ToScalarType(context.input_type(index))).device(at::kMeta));
          });
      const IValues leaves = Leaves(function, function.Call(arguments));
      const std::vector<int> indices = ResultIndices(function, context, leaves.size());
      for (size_t i = 0; i < leaves.size(); ++i) {
        if (!leaves[i].isTensor()) continue;
        const at::Tensor result = LeafTensor(leaves[i], at::kFloat);
        shape_inference::ShapeHandle shape;
        OPFORGE_RETURN_IF_ERROR(
            context.MakeShapeFromTensorShape(TensorShape(result.sizes().vec()), &shape));
        context.set_output(indices[i], shape);
      }
    } catch (const at::Error& error) {
      return Status(error::INVALID_ARGUMENT, error.what());
    }
    return OkStatus();
  });
}

}  // namespace opforge::aten
