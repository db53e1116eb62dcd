// Call: the one checked way to run a kernel, for executors, eager calls and bridges alike.

#ifndef OPFORGE_FRAMEWORK_HOST_CALL_H_
#define OPFORGE_FRAMEWORK_HOST_CALL_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "framework/host/kernel.h"
#include "framework/host/read_only.h"
#include "framework/host/resources.h"
#include "framework/host/spec_dims.h"
#include "framework/host/tensors.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Memory for outputs that is the caller's and not the host's.
class OutputProvider {
 public:
  // Sets `data`, and `buffer` if it is counted, in a tensor whose type and shape are set. May be
  // asked again for the same output. Leaves `data` null to let the host allocate.
  virtual Status Provide(int index, OF_Tensor* tensor) = 0;
  // Whether `tensor` is in the memory that Provide gave for this output.
  virtual bool Holds(int index, const OF_Tensor& tensor) const = 0;

 protected:
  ~OutputProvider() = default;
};

// What a caller lends to the kernels that it runs.
struct CallEnvironment {
  Threads threads;
  Resources* resources = nullptr;
  std::string_view device;
  void* stream = nullptr;
  OutputProvider* provider = nullptr;
};

// An object makes one call at a time, and may be used again: it then allocates nothing.
//
// The inputs must have the node's types, and be marked read-only unless the kernel may reuse them.
// The outputs must be clear. After a success each is set, fits the op's spec, and is marked
// read-only; after a failure, which names the node, they are clear again.
class Call : public OF_Frame {
 public:
  using Done = void (*)(void* user, Status status);

  explicit Call(const CallEnvironment& environment)
      : OF_Frame{sizeof(OF_Frame), environment.threads.count,         nullptr,           nullptr,
                 nullptr,          detail::ToAbi(environment.device), environment.stream},
        environment_(environment) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Waits for an asynchronous kernel.
  Status Run(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept {
    if (OPFORGE_UNLIKELY(kernel.is_async_)) return RunAndWait(kernel, arguments, results);
    OF_Status* failure = Begin(kernel, arguments, results);
    return End(failure == nullptr ? Compute() : failure);
  }

  // For an asynchronous kernel. `done` is called once, on any thread, maybe before this returns.
  void Start(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results, Done done,
             void* user) noexcept;

  // OF_Host's functions for kernels. They may throw.
  static Call& FromAbi(OF_Frame* frame) { return *static_cast<Call*>(frame); }
  Status AllocateOutput(int32_t index, const OF_Shape* shape) {
    if (OPFORGE_UNLIKELY(!is_plain_ || shape == nullptr || index < 0 ||
                         index >= node->num_outputs || outputs[index].dtype != DT_INVALID)) {
      return AllocateUnusualOutput(index, shape);
    }
    Status status = AllocateTensor(node->output_types[index], *shape, &outputs[index]);
    return OPFORGE_UNLIKELY(!status.ok()) ? BlameOutput(index, status) : std::move(status);
  }
  Status SetOutput(int32_t index, const Tensor& tensor);
  Status ForwardInput(int32_t input, int32_t output, const TensorShape& shape, int32_t* forwarded);
  Status NamedDim(std::string_view name, int64_t* size) const;
  Status ParallelFor(int64_t total, int64_t unit_cost, OF_RangeFn body, void* user);
  void Finish(OF_Status* failure) noexcept { done_(done_user_, End(failure)); }
  Status OutputVariable(int32_t output, std::string_view name);
  Status ForwardVariable(int32_t input, int32_t output);
  Status AssignVariable(int32_t input, const Tensor& value);
  Resources& resources() const { return *environment_.resources; }
  const std::shared_ptr<const Library>& library() const { return kernel_->registered().library; }

 private:
  friend OF_Status* MakeWritable(OF_Tensor* tensor, void** data);

  // Inputs that the kernel sees in place of the caller's: variables, and private copies.
  class Substitutes;
  struct DeleteSubstitutes {
    void operator()(Substitutes* substitutes) const;
  };

  // The call that this thread is working for.
  __attribute__((tls_model("initial-exec"))) static __thread Call* current_;

  const BoundOp& bound() const { return BoundOp::FromAbi(node); }

  // The usual call is inline, and all else is behind these flags.
  OF_Status* Begin(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept {
    kernel_ = &kernel;
    node = kernel.node_.get();
    inputs = arguments;
    outputs = results;
    is_plain_ = !kernel.has_dims_ && environment_.provider == nullptr;
    uint32_t marks = 0;
    for (int i = 0; i < node->num_inputs; ++i) marks |= arguments[i]->maker_bits;
    return OPFORGE_UNLIKELY(marks != 0 || kernel.has_dims_) ? CheckInputs(marks != 0) : nullptr;
  }

  OF_Status* Compute() noexcept {
    Call* const outer = std::exchange(current_, this);
    OF_Status* failure = kernel_->compute_(kernel_->object_, this);
    current_ = outer;
    return failure;
  }

  Status End(OF_Status* failure) noexcept {
    if (OPFORGE_UNLIKELY(failure != nullptr || !is_plain_ || is_substituting_))
      return EndUnusually(failure);
    for (int i = 0; i < node->num_outputs; ++i) {
      OF_Tensor& output = outputs[i];
      if (OPFORGE_UNLIKELY(output.dtype != node->output_types[i] || !IsHostMade(output.buffer))) {
        return EndUnusually(nullptr);
      }
      MarkReadOnly(&output);
    }
    return OkStatus();
  }

  Status RunAndWait(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept;
  OF_Status* CheckInputs(bool has_variables) noexcept;
  Status EndUnusually(OF_Status* failure) noexcept;
  Status AllocateUnusualOutput(int32_t index, const OF_Shape* shape);
  Status ProvideOutput(int32_t index, const OF_Shape& shape, Tensor* tensor);
  Status SettleOutput(int32_t index);
  Status SetVariableOutput(int32_t output, Variable* variable);
  Variable* InputVariable(int32_t input);
  OPFORGE_COLD Status BlameOutput(int32_t index, const Status& status) const;
  Substitutes& substitutes();

  const CallEnvironment& environment_;
  const Kernel* kernel_ = nullptr;
  bool is_plain_ = false;
  bool is_substituting_ = false;
  Done done_ = nullptr;
  void* done_user_ = nullptr;
  std::mutex mutex_;  // For `substitutes_`, when threads of one kernel ask for mutable views.
  std::unique_ptr<Substitutes, DeleteSubstitutes> substitutes_;
  SpecDims dims_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CALL_H_
