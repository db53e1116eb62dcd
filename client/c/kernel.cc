#include "framework/host/kernel.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "client/c/handles.h"
#include "framework/binding/eager_call.h"
#include "framework/binding/kernel_cache.h"
#include "opforge/base/short_array.h"

using namespace opforge;
using namespace opforge::c_api;

struct OF_Kernel {
  std::shared_ptr<const host::Kernel> kernel;
  host::CallEnvironment environment;
};

struct OF_KernelCache {
  binding::KernelCache kernels;
};

namespace {

// Provides output memory as OF_CallOptions describes it, and holds the results until the call has
// succeeded. The caller is asked once for each output and shape. A call with few outputs needs no
// heap memory for this bookkeeping.
class CallersOutputs final : public host::OutputProvider {
 public:
  CallersOutputs(const OF_CallOptions& options, OF_Tensor* outputs, int count)
      : options_(options), outputs_(outputs), count_(count), provided_(count), results_(count) {
    for (int i = 0; i < count; ++i) {
      provided_[i] = {};
      results_[i] = {};
    }
  }
  CallersOutputs(const CallersOutputs&) = delete;
  CallersOutputs& operator=(const CallersOutputs&) = delete;
  ~CallersOutputs() {
    for (int i = 0; i < count_; ++i) {
      std::destroy_at(&Tensor::FromAbi(provided_[i]));
      std::destroy_at(&Tensor::FromAbi(results_[i]));
    }
  }

  Status CheckGiven() const {
    for (int i = 0; i < count_; ++i) {
      if (!IsGiven(i)) continue;
      OPFORGE_RETURN_IF_ERROR(host::ValidateTensor(outputs_[i]));
      if (detail::IsText(outputs_[i].dtype))
        return errors::InvalidArgument("a string output cannot be allocated beforehand");
    }
    return OkStatus();
  }

  Status Provide(int index, OF_Tensor* abi) override {
    if (IsGiven(index)) return binding::ProvideGiven(outputs_[index], abi);
    Tensor& memory = Tensor::FromAbi(provided_[index]);
    Tensor& wanted = Tensor::FromAbi(*abi);
    if (memory.dtype() == wanted.dtype() && memory.IsSameSize(wanted)) {
      wanted = memory;
    } else if (options_.allocate_output != nullptr) {
      OPFORGE_RETURN_IF_ERROR(Status::Adopt(options_.allocate_output(options_.user, index, abi)));
      memory = wanted;
    }
    abi->make_writable = nullptr;
    return OkStatus();
  }

  bool Holds(int index, const OF_Tensor& tensor) const override {
    return tensor.data != nullptr && host::IsSameView(tensor, MemoryOf(index));
  }

  OF_Tensor* results() { return results_.data(); }

  void HandOverResults() {
    for (int i = 0; i < count_; ++i) {
      if (!IsGiven(i)) outputs_[i] = std::exchange(results_[i], {});
    }
  }

 private:
  bool IsGiven(int index) const {
    return options_.has_outputs != 0 && outputs_[index].dtype != DT_INVALID;
  }
  OF_Tensor& MemoryOf(int index) const {
    return IsGiven(index) ? outputs_[index] : provided_[index];
  }

  const OF_CallOptions& options_;
  OF_Tensor* const outputs_;
  const int count_;
  mutable detail::ShortArray<OF_Tensor> provided_;
  detail::ShortArray<OF_Tensor> results_;
};

[[gnu::noinline]] Status CallWithOptions(const OF_Kernel& kernel, const OF_Tensor* inputs,
                                         OF_Tensor* outputs, const OF_CallOptions& options) {
  host::CallEnvironment environment = kernel.environment;
  environment.stream = options.stream;
  environment.temporaries = {options.allocate_temp, options.user};
  if (options.run_tasks != nullptr) {
    environment.threads = {std::max(options.num_threads, 1), options.run_tasks, options.user};
  } else if (options.num_threads > 0) {
    host::ThreadPool* pool = nullptr;
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(options.num_threads, &pool));
    environment.threads = pool->threads();
  }

  CallersOutputs provider(options, outputs, kernel.kernel->node().num_outputs);
  OPFORGE_RETURN_IF_ERROR(provider.CheckGiven());
  if (options.has_outputs != 0 || options.allocate_output != nullptr)
    environment.provider = &provider;
  OPFORGE_RETURN_IF_ERROR(
      binding::CallEagerly(*kernel.kernel, environment, inputs, provider.results(),
                           {options.keep_on_device != 0, (options.flags & OF_CALL_IN_PLACE) != 0,
                            (options.flags & OF_CALL_UNPROTECTED) != 0}));
  provider.HandOverResults();
  return OkStatus();
}

bool AsksOnlyForOutputs(const OF_CallOptions& options) {
  return options.struct_size == sizeof(options) && options.has_outputs != 0 &&
         options.run_tasks == nullptr && options.num_threads == 0 && options.flags == 0 &&
         options.stream == nullptr && options.allocate_temp == nullptr;
}

// Makes a handle on the kernel that `get(node, device, &kernel)` finds, unless the kernel is null.
template <typename Get>
OF_Status* NewHandle(const OF_Op* op, const OF_Signature* signature, OF_Kernel** handle, Get get) {
  return Guard([&] {
    Required(handle, "kernel") = nullptr;
    std::shared_ptr<const host::BoundOp> node;
    OPFORGE_RETURN_IF_ERROR(Bind(op, signature, &node));
    host::ThreadPool* pool = nullptr;
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(0, &pool));
    std::shared_ptr<const host::Kernel> kernel;
    OPFORGE_RETURN_IF_ERROR(get(std::move(node), FromC(Whole(signature).device), &kernel));
    if (kernel == nullptr) return OkStatus();
    *handle = new OF_Kernel{std::move(kernel),
                            {pool->threads(), &Process::Get().eager_resources,
                             "/job:localhost/task:0/device:CPU:0", &Process::Get().nested_calls}};
    return OkStatus();
  });
}

}  // namespace

OF_Status* OF_NewKernel(const OF_Op* op, const OF_Signature* signature, OF_Kernel** kernel) {
  return NewHandle(op, signature, kernel, binding::NewEagerKernel);
}

void OF_DeleteKernel(OF_Kernel* kernel) { delete kernel; }

OF_Status* OF_NewKernelCache(int32_t max_idle, OF_KernelCache** cache) {
  return Guard([&] {
    Required(cache, "cache") = nullptr;
    if (max_idle < 0) return errors::InvalidArgument("`max_idle` is negative");
    *cache = new OF_KernelCache{binding::KernelCache(max_idle)};
    return OkStatus();
  });
}

void OF_DeleteKernelCache(OF_KernelCache* cache) { delete cache; }

OF_Status* OF_FindKernel(OF_KernelCache* cache, const OF_Op* op, const OF_Signature* signature,
                         int32_t create, OF_Kernel** kernel) {
  return NewHandle(op, signature, kernel, [&](auto node, host::Accelerator* device, auto* found) {
    binding::KernelCache& kernels = Required(cache, "cache").kernels;
    if (create != 0) return kernels.FindOrCreate(std::move(node), device, found);
    *found = kernels.Find(*node, device);
    return OkStatus();
  });
}

void OF_SetSeed(const uint64_t* seed) {
  host::SetProcessSeed(seed == nullptr ? std::nullopt : std::optional(*seed));
}

const OF_Node* OF_KernelNode(const OF_Kernel* kernel) {
  return kernel == nullptr ? nullptr : &kernel->kernel->node();
}

OF_Device* OF_KernelMemory(const OF_Kernel* kernel, int32_t is_output, int32_t index) {
  const OF_Node* node = OF_KernelNode(kernel);
  if (node == nullptr || index < 0 || index >= (is_output ? node->num_outputs : node->num_inputs)) {
    return nullptr;
  }
  return ToC(is_output ? kernel->kernel->output_memory(index)
                       : kernel->kernel->input_memory(index));
}

OF_Status* OF_CallKernel(const OF_Kernel* kernel, const OF_Tensor* inputs, OF_Tensor* outputs,
                         const OF_CallOptions* options) {
  return Guard([&] {
    const host::BoundOp& node = Required(kernel, "kernel").kernel->node();
    Array(inputs, node.num_inputs, "inputs");
    Array(outputs, node.num_outputs, "outputs");
    if (options != nullptr) {
      return AsksOnlyForOutputs(*options) && binding::CanCallInto(*kernel->kernel, inputs, outputs)
                 ? binding::CallInto(*kernel->kernel, kernel->environment, inputs, outputs)
                 : CallWithOptions(*kernel, inputs, outputs, Whole(options));
    }
    for (int i = 0; i < node.num_outputs; ++i) outputs[i] = {};
    return binding::CallEagerly(*kernel->kernel, kernel->environment, inputs, outputs);
  });
}
