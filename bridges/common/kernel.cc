#include "bridges/common/kernel.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "opforge/base/short_array.h"
#include "opforge/base/str_cat.h"

namespace opforge::bridges {
namespace {

// A call's inputs or outputs, zeroed to begin with.
class Tensors {
 public:
  explicit Tensors(int count) : count_(count), abi_(count) {
    std::fill_n(abi_.data(), count, OF_Tensor{});
  }
  Tensors(const Tensors&) = delete;
  Tensors& operator=(const Tensors&) = delete;
  ~Tensors() {
    for (int i = 0; i < count_; ++i) (*this)[i].~Tensor();
  }

  Tensor& operator[](int index) { return Tensor::FromAbi(abi_[index]); }
  OF_Tensor* abi() { return abi_.data(); }

 private:
  const int count_;
  detail::ShortArray<OF_Tensor> abi_;
};

// Each node of a stateful op has its own state, and so its own kernel.
detail::KernelHandle KernelFor(const Op& op, const KernelRequest& use) {
  if (op.info().is_stateful != 0) return detail::NewKernel(op.handle(), use, use.device);
  // The cache is never deleted, since a framework may create or drop nodes while it exits.
  static OF_KernelCache* const cache = [] {
    OF_KernelCache* made = nullptr;
    ThrowIfFailed(OF_NewKernelCache(/*max_idle=*/0, &made));
    return made;
  }();
  OF_Kernel* kernel = nullptr;
  ThrowIfFailed(OF_FindKernel(cache, op.handle(), detail::AbiSignature(use, use.device),
                              /*create=*/1, &kernel));
  return detail::KernelHandle(kernel);
}

}  // namespace

// What OF_CallOptions' callbacks get.
struct FrameKernel::Call {
  static OF_Status* AllocateOutput(void* user, int32_t index, OF_Tensor* abi) {
    return Guard([&] {
      Call& call = *static_cast<Call*>(user);
      const Tensor& tensor = Tensor::FromAbi(*abi);
      if (std::exchange(call.is_allocated[index], true)) {
        return errors::Unimplemented("the kernel changed its shape to ", tensor.shape(),
                                     " after allocating it, which a framework does not allow. ",
                                     "Allocate it with its final shape");
      }
      abi->data = call.frame->AllocateOutput(index, tensor.dtype(), tensor.shape(),
                                             call.kernel->MutatedInput(index));
      return OkStatus();
    });
  }

  static void RunTasks(void* user, int32_t count, void (*task)(void*, int32_t), void* state) {
    static_cast<Call*>(user)->frame->RunTasks(count, task, state);
  }

  const FrameKernel* kernel;
  Frame* frame;
  detail::ShortArray<bool> is_allocated;
};

Tensor CopyOf(const Tensor& tensor) {
  Tensor copy;
  ThrowIfFailed(OF_CopyTensorTo(nullptr, &tensor.abi(), &copy.abi()));
  return copy;
}

FrameKernel::FrameKernel(const Op& op, const KernelRequest& use)
    : kernel_(KernelFor(op, use)),
      node_(OF_KernelNode(kernel_.get())),
      generation_(OF_OpGeneration(op.handle())),
      is_stateful_(op.info().is_stateful != 0) {
  for (const OF_ArgInfo* input : op.inputs()) {
    int32_t begin = 0, end = 0;
    if (input->is_mutable != 0)
      ThrowIfFailed(node_->host->find_argument(node_, 0, input->name, &begin, &end));
    while (begin < end) mutable_inputs_.push_back(begin++);
  }
  const auto* types = reinterpret_cast<const DataType*>(node_->output_types);
  const std::vector<DataType> output_types(types, types + node_->num_outputs);
  if (output_types != use.output_types) {
    Refuse(op.name(), ": the op's outputs are (", StrJoin(output_types, ", "),
           "), but this use of it expects (", StrJoin(use.output_types, ", "), ")");
  }
}

void FrameKernel::Run(Frame* frame) const {
  Tensors inputs(node_->num_inputs);
  for (int i = 0; i < node_->num_inputs; ++i) {
    inputs[i].abi().dtype = node_->input_types[i];
    frame->ReadInput(i, &inputs[i]);
  }

  Call call = {this, frame, detail::ShortArray<bool>(node_->num_outputs)};
  std::fill_n(call.is_allocated.data(), node_->num_outputs, false);
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.user = &call;
  // A stateful kernel's outputs are copied in any case, so they are allocated with their final
  // shapes.
  options.allocate_output = is_stateful_ ? nullptr : Call::AllocateOutput;
  options.run_tasks = frame->num_threads > 0 ? Call::RunTasks : nullptr;
  options.num_threads = frame->num_threads;
  Tensors outputs(node_->num_outputs);
  ThrowIfFailed(OF_CallKernel(kernel_.get(), inputs.abi(), outputs.abi(), &options));

  for (int i = 0; i < node_->num_outputs; ++i) {
    if (call.is_allocated[i]) continue;
    const Tensor& output = outputs[i];
    if (output.dtype() == DT_STRING) {
      frame->WriteStrings(i, output);
    } else {
      void* memory = frame->AllocateOutput(i, output.dtype(), output.shape(), MutatedInput(i));
      if (output.TotalBytes() != 0) std::memcpy(memory, output.data(), output.TotalBytes());
    }
  }
}

LiveKernel::LiveKernel(std::string_view op_name, KernelRequest use)
    : op_name_(op_name), use_(std::move(use)) {
  ThrowIfFailed(OF_RegistryGeneration(&registry_generation_));
  Refresh();
}

void LiveKernel::Refresh() {
  const std::lock_guard lock(mutex_);
  const uint64_t generation = __atomic_load_n(registry_generation_, __ATOMIC_ACQUIRE);
  const Op op(op_name_);
  if (versions_.empty() || versions_.front().generation() != OF_OpGeneration(op.handle()))
    current_.store(&versions_.emplace_front(op, use_), std::memory_order_release);
  checked_generation_.store(generation, std::memory_order_release);
}

}  // namespace opforge::bridges
