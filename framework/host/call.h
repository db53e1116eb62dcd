// Call: the only checked way to run a kernel, for executors, eager calls and bridges alike.

#ifndef OPFORGE_FRAMEWORK_HOST_CALL_H_
#define OPFORGE_FRAMEWORK_HOST_CALL_H_

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "framework/host/kernel.h"
#include "framework/host/read_only.h"
#include "framework/host/resources.h"
#include "framework/host/shape_memo.h"
#include "framework/host/spec_dims.h"
#include "framework/host/tensors.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

inline bool HaveSameSizes(const OF_Shape& a, const OF_Shape& b) {
  if (a.rank != b.rank) return false;
  const int64_t *sizes = OF_ShapeDims(&a), *others = OF_ShapeDims(&b);
  for (int64_t d = 0; d < a.rank; ++d) {
    if (sizes[d] != others[d]) return false;
  }
  return true;
}

inline bool IsSameView(const OF_Tensor& a, const OF_Tensor& b) {
  return a.data == b.data && a.dtype == b.dtype && HaveSameSizes(a.shape, b.shape);
}

// Supplies the caller's own memory for outputs.
class OutputProvider {
 public:
  // Sets `data`, and `buffer` if the memory is reference-counted, in a tensor whose type and shape
  // are set. May be asked again for the same output. Leaves `data` null to let the host allocate.
  virtual Status Provide(int index, OF_Tensor* tensor) = 0;
  // Whether `tensor` is exactly what Provide gave for this output.
  virtual bool Holds(int index, const OF_Tensor& tensor) const = 0;

 protected:
  ~OutputProvider() = default;
};

// Memory on an accelerator that the caller offers for temporaries, as OF_CallOptions.allocate_temp.
struct Temporaries {
  OF_Status* (*allocate)(void* user, OF_Tensor* tensor) = nullptr;
  void* user = nullptr;
};

class Call;

// Runs the ops that kernels call. framework/binding implements it.
class OpCaller {
 public:
  // Gives the outputs other than the new values of mutable inputs, which change in place.
  virtual Status CallOp(Call* caller, std::string_view op, Span<OF_Tensors> arguments,
                        AttrList attrs, std::vector<Tensor>* outputs) const = 0;

 protected:
  ~OpCaller() = default;
};

// What a caller lends to the kernels that it runs.
struct CallEnvironment {
  Threads threads;
  Resources* resources = nullptr;
  std::string_view device;
  const OpCaller* op_caller = nullptr;
  void* stream = nullptr;  // For a kernel on an accelerator, in place of the host's own.
  OutputProvider* provider = nullptr;
  Temporaries temporaries = {};
  int32_t depth = 0;  // The number of kernels that are waiting for this call.
};

// A Call runs one kernel call at a time. It may be reused, and then allocates nothing.
//
// The inputs must have the node's types, be on the device that the kernel expects, and be marked
// read-only unless the kernel may reuse them. Only a `strided` input may be strided. A mutable
// input that is not marked read-only changes in place, and becomes its own new value.
//
// The outputs must be unset. After a success each output is set, fits the op's spec, and is marked
// read-only. After a failure, which names the node, the outputs are unset again.
class Call : public OF_Frame {
 public:
  using Done = void (*)(void* user, Status status);

  explicit Call(const CallEnvironment& environment)
      : OF_Frame{sizeof(OF_Frame), environment.threads.count,         nullptr, nullptr,
                 nullptr,          detail::ToAbi(environment.device), nullptr},
        environment_(environment) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Runs the kernel, and waits for it if it is asynchronous.
  Status Run(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept;

  // A faster Run, for a caller that knows that no input stands for a variable.
  __attribute__((always_inline)) Status RunOnValues(const Kernel& kernel,
                                                    OF_Tensor* const* arguments,
                                                    OF_Tensor* results) noexcept {
    if (OPFORGE_UNLIKELY(environment_.provider != nullptr || !IsPlain(kernel, arguments))) {
      return Run(kernel, arguments, results);
    }
    Point(kernel, arguments, results, /*is_plain=*/true);
    OF_Status* failure = Compute();
    if (OPFORGE_UNLIKELY(failure != nullptr || is_substituting_)) return End(failure);
    for (int i = 0; i < node->num_outputs; ++i) {
      OF_Tensor& output = results[i];
      if (OPFORGE_UNLIKELY(output.dtype != node->output_types[i] || !IsHostMade(output.buffer) ||
                           BreaksSpecShape(i))) {
        return End(nullptr);
      }
      MarkReadOnly(&output);
    }
    return OkStatus();
  }

  // A faster Run, for when the provider has already allocated every output, as `given`. Those
  // tensors must be valid, on the CPU, without a buffer and of inline rank. The kernel must not
  // keep tensors.
  Status RunInto(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results,
                 const OF_Tensor* given) noexcept {
    if (OPFORGE_UNLIKELY(!IsPlain(kernel, arguments))) return Run(kernel, arguments, results);
    Point(kernel, arguments, results, /*is_plain=*/false);
    given_ = given;
    OF_Status* failure = Compute();
    given_ = nullptr;
    if (OPFORGE_UNLIKELY(failure != nullptr || is_substituting_)) return End(failure);
    for (int i = 0; i < node->num_outputs; ++i) {
      if (OPFORGE_UNLIKELY(!IsSameView(results[i], given[i]) || BreaksSpecShape(i))) {
        return End(nullptr);
      }
    }
    return OkStatus();
  }

  // Starts an asynchronous kernel. `done` is called once, on any thread, maybe before this returns.
  void Start(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results, Done done,
             void* user) noexcept;

  // OF_Host's functions for kernels. They may throw.
  static Call& FromAbi(OF_Frame* frame) { return *static_cast<Call*>(frame); }
  Status AllocateOutput(int32_t index, const OF_Shape* shape);
  // The fast path of AllocateOutput, for a small output of a plain call or an output that RunInto
  // was given.
  __attribute__((always_inline)) bool TryAllocateOutputQuickly(int32_t index,
                                                               const OF_Shape* shape) noexcept {
    if (static_cast<uint32_t>(index) >= static_cast<uint32_t>(node->num_outputs) ||
        outputs[index].dtype != DT_INVALID) {
      return false;
    }
    if (shape == nullptr) {
      if (!has_spec_shapes_) return false;
      shape = &spec_shapes_.outputs[index];
    } else if (has_spec_shapes_ && !spec_shapes_.Allows(index, *shape)) {
      return false;
    }
    if (is_plain_) {
      return TryAllocateSmallTensor(node->output_types[index], *shape, &outputs[index]);
    }
    if (given_ == nullptr || !HaveSameSizes(*shape, given_[index].shape)) return false;
    outputs[index] = given_[index];
    return true;
  }
  // Zeroes an output, if the kernel needs that, after TryAllocateOutputQuickly has succeeded.
  __attribute__((always_inline)) OF_Status* ZeroOutputIfNeeded(int32_t index) noexcept {
    if (!kernel_->needs_zeros_) return nullptr;
    // The host's smallest block is one cache line, which an inline memset fills.
    constexpr size_t kLine = detail::kBufferAlignment;
    OF_Tensor& output = outputs[index];
    if (!is_plain_ || static_cast<allocator::Block*>(output.buffer)->capacity != kLine) {
      return ZeroOutput(index);
    }
    std::memset(output.data, 0, kLine);
    return nullptr;
  }
  Status AllocateTemp(int32_t dtype, const OF_Shape& shape, bool on_cpu, OF_Tensor* tensor) const;
  static Status AllocateOnDevice(int32_t dtype, const OF_Shape& shape, OF_Tensor* tensor);
  Status SetOutput(int32_t index, const Tensor& tensor);
  Status ForwardInput(int32_t input, int32_t output, const TensorShape& shape, int32_t* forwarded);
  Status NamedDim(std::string_view name, int64_t* size) const;
  Status ParallelFor(int64_t total, int64_t unit_cost, OF_RangeFn body, void* user);
  void Finish(OF_Status* failure) noexcept { done_(done_user_, End(failure)); }
  Status OutputVariable(int32_t output, std::string_view name);
  Status ForwardVariable(int32_t input, int32_t output);
  Status AssignVariable(int32_t input, const Tensor& value);
  Status CheckMutable(int32_t input) const;
  uint64_t Seed() const;
  // Returns true only the first time in a call, so that only one random callee gets the seed.
  bool LendSeed() { return !has_lent_seed_.exchange(true); }
  const Kernel& kernel() const { return *kernel_; }
  const CallEnvironment& environment() const { return environment_; }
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

  // A plain call needs nothing that Begin and End do, and runs entirely inline. If its op has
  // dimensions, the inputs must have the shapes that were last checked.
  __attribute__((always_inline)) bool IsPlain(const Kernel& kernel,
                                              OF_Tensor* const* arguments) noexcept {
    has_spec_shapes_ = kernel.has_dims_;
    return kernel.is_plain_ &&
           (!kernel.has_dims_ || kernel.memo_.Recall(*kernel.declared_, arguments, &spec_shapes_));
  }

  bool BreaksSpecShape(int32_t index) const noexcept {
    return has_spec_shapes_ && !spec_shapes_.Allows(index, outputs[index].shape);
  }

  void Point(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results,
             bool is_plain) noexcept {
    kernel_ = &kernel;
    node = kernel.declared_;
    inputs = arguments;
    outputs = results;
    is_plain_ = is_plain;
  }

  OF_Status* Compute() noexcept {
    Call* const outer = std::exchange(current_, this);
    OF_Status* failure = kernel_->compute_(kernel_->object_, this);
    current_ = outer;
    return failure;
  }

  OF_Status* ComputeAnywhere() noexcept;
  OF_Status* Begin(const Kernel& kernel, OF_Tensor* const* arguments, OF_Tensor* results) noexcept;
  Status End(OF_Status* failure) noexcept;
  Status ReadSeed(OF_Tensor* const* arguments);
  Status PrepareMutableInputs();
  Status SettleNewValue(int32_t index);
  Status CheckInputShapes();
  Status CheckOutputShape(int32_t index, const TensorShape& shape) const;
  Status SpecShapeOf(int32_t index, PartialTensorShape* shape) const;
  Status ProvideOutput(int32_t index, const OF_Shape& shape, Tensor* tensor);
  OF_Status* ZeroOutput(int32_t index) noexcept;
  Status ZeroIfNeeded(OF_Tensor* tensor) const;
  Status SettleOutput(int32_t index);
  Status SetVariableOutput(int32_t output, Variable* variable);
  Variable* InputVariable(int32_t input);
  OPFORGE_COLD Status BlameOutput(int32_t index, const Status& status) const;
  Substitutes& substitutes();

  const CallEnvironment& environment_;
  const Kernel* kernel_ = nullptr;
  Queue queue_;                       // The queue of a kernel on an accelerator, during its call.
  const OF_Tensor* given_ = nullptr;  // The caller's outputs, during RunInto.
  bool is_plain_ = false;
  bool is_substituting_ = false;
  bool has_spec_shapes_ = false;
  uint64_t seed_ = 0;  // The seed, if the op is random.
  std::atomic<bool> has_lent_seed_ = false;
  Done done_ = nullptr;
  void* done_user_ = nullptr;
  std::mutex mutex_;  // Guards `substitutes_`, as a kernel's threads may ask for mutable views.
  std::unique_ptr<Substitutes, DeleteSubstitutes> substitutes_;
  SpecShapes spec_shapes_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CALL_H_
