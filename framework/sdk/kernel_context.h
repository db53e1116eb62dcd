// OpKernelContext: one call of a kernel, with its inputs, outputs and threads.

#ifndef OPFORGE_SDK_KERNEL_CONTEXT_H_
#define OPFORGE_SDK_KERNEL_CONTEXT_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "opforge/base/exception.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/call_argument.h"
#include "opforge/sdk/emitted_attr.h"
#include "opforge/sdk/manifest.h"
#include "opforge/sdk/node_info.h"
#include "opforge/sdk/op_requires.h"
#include "opforge/sdk/text_arguments.h"

namespace opforge {

class OpKernel;

// The tensors of one list argument. `T` is Tensor, or a subclass that adds no state.
template <typename Context, typename T>
class BasicInputList {
 public:
  struct Iterator {
    const T& operator*() const { return static_cast<const T&>(context->input(index)); }
    const T* operator->() const { return &**this; }
    Iterator& operator++() { return ++index, *this; }
    bool operator==(const Iterator& other) const { return index == other.index; }
    bool operator!=(const Iterator& other) const { return index != other.index; }

    const Context* context;
    int index;
  };

  BasicInputList() = default;
  // Borrows the context's inputs [begin, end). OpKernelContext::input_list makes such a list.
  BasicInputList(const Context* context, int begin, int end)
      : context_(context), begin_(begin), end_(end) {}

  // Returns the number of tensors in the list.
  int size() const { return end_ - begin_; }
  // Returns one tensor of the list. An index that is out of range throws an Error.
  const T& operator[](int i) const {
    detail::CheckIndex("list element", i, size());
    return *Iterator{context_, begin_ + i};
  }
  Iterator begin() const { return {context_, begin_}; }
  Iterator end() const { return {context_, end_}; }

 private:
  const Context* context_ = nullptr;
  int begin_ = 0;
  int end_ = 0;
};

// Gives one call of a kernel its inputs, outputs and threads. An index that is out of range throws
// an Error, which fails the call. What a method returns is valid until the call ends.
//
// OP_REQUIRES, SetStatus(status) and CtxFailure(status) fail the call, from any thread. status()
// returns the first such failure.
class OpKernelContext : public NodeInfo, public detail::FirstFailure {
 public:
  // Inputs.

  // Returns an input tensor. A list argument takes one index for each element.
  const Tensor& input(int index) const {
    detail::CheckIndex("input", index, num_inputs());
    const Tensor& tensor = Tensor::FromAbi(*frame_->inputs[index]);
    return IsConverted(tensor.dtype()) ? text_->tensors[index] : tensor;
  }
  // Finds an input by its name in the op's spec. Fails unless the argument has exactly one tensor.
  Status input(std::string_view name, const Tensor** tensor) const {
    int index = 0;
    OPFORGE_RETURN_IF_ERROR(FindSingle(false, name, &index));
    *tensor = &input(index);
    return OkStatus();
  }
  // Finds the tensors of a list argument by its name in the op's spec.
  template <typename T>
  Status input_list(std::string_view name, BasicInputList<OpKernelContext, T>* list) const {
    int begin = 0, end = 0;
    OPFORGE_RETURN_IF_ERROR(InputRange(name, &begin, &end));
    *list = {this, begin, end};
    return OkStatus();
  }

  // Returns the size of a dimension that the op's spec names, as B in "points: T[B, N, 3]".
  int64_t dim(std::string_view name) const {
    int64_t size = 0;
    detail::ThrowIfFailed(host().named_dim(frame_, detail::ToAbi(name), &size));
    return size;
  }

  // Outputs. They start as zeros, unless the kernel is registered with WritesAllOutputs(). Strings
  // always start empty.

  // Allocates an output, by index or by name. With no `shape`, the op's spec gives the shape.
  Status allocate_output(int index, Tensor** tensor) { return Allocate(index, nullptr, tensor); }
  Status allocate_output(int index, const TensorShape& shape, Tensor** tensor) {
    return Allocate(index, &shape.abi(), tensor);
  }
  Status allocate_output(std::string_view name, Tensor** tensor) {
    int index = 0;
    OPFORGE_RETURN_IF_ERROR(FindSingle(true, name, &index));
    return allocate_output(index, tensor);
  }
  Status allocate_output(std::string_view name, const TensorShape& shape, Tensor** tensor) {
    int index = 0;
    OPFORGE_RETURN_IF_ERROR(FindSingle(true, name, &index));
    return allocate_output(index, shape, tensor);
  }

  // Allocates an output, reusing the memory of one of the `candidates` inputs if nothing else
  // refers to it. The kernel must therefore be able to work in place. Sets `forwarded` to the input
  // that was reused, or to -1.
  Status forward_input_or_allocate_output(Span<int> candidates, int index, const TensorShape& shape,
                                          Tensor** tensor, int* forwarded = nullptr) {
    *tensor = mutable_output(index);
    for (int candidate : candidates) {
      int32_t reused = 0;
      OF_Status* failure = host().forward_input(frame_, candidate, index, &shape.abi(), &reused);
      if (forwarded != nullptr) *forwarded = candidate;
      if (failure != nullptr || reused != 0) return Status::Adopt(failure);
    }
    if (forwarded != nullptr) *forwarded = -1;
    return allocate_output(index, shape, tensor);
  }

  // Sets an output to `tensor`. The memory of an input or a temporary is shared. A tensor that the
  // kernel constructed with Tensor(dtype, shape) is copied.
  void set_output(int index, const Tensor& tensor) {
    if (IsConverted(output_type(index))) {
      *mutable_output(index) = tensor;
    } else if (OPFORGE_UNLIKELY(detail::IsText(tensor.dtype()))) {
      detail::ThrowIfFailed(host().set_output(frame_, index, &detail::ToAbiForm(tensor).abi()));
    } else {
      detail::ThrowIfFailed(host().set_output(frame_, index, &tensor.abi()));
    }
  }
  Status set_output(std::string_view name, const Tensor& tensor) {
    int index = 0;
    OPFORGE_RETURN_IF_ERROR(FindSingle(true, name, &index));
    set_output(index, tensor);
    return OkStatus();
  }

  // Returns an output tensor, which holds nothing until it has been allocated or set.
  Tensor* mutable_output(int index) {
    return IsConverted(output_type(index)) ? &text_->tensors[num_inputs() + index]
                                           : &Tensor::FromAbi(frame_->outputs[index]);
  }

  // Allocates scratch memory on the kernel's device, or on the CPU if `on_cpu` is set. The kernel
  // may keep the tensor after the call.
  Status allocate_temp(DataType dtype, const TensorShape& shape, Tensor* tensor,
                       bool on_cpu = false) {
    if (detail::IsText(dtype)) {
      return Status::Adopt(
          detail::Guard([&] { return *tensor = Tensor(dtype, shape), OkStatus(); }));
    }
    *tensor = Tensor();
    return Status::Adopt(host().allocate_temp(frame_, dtype, &shape.abi(), on_cpu, &tensor->abi()));
  }

  // Variables, which Ref arguments stand for. The host locks them for the whole call.

  // Returns a tensor that shares the memory of a `mutable` input or of a variable, so that writes
  // change the original. Any other input throws an Error. A variable is not IsInitialized() until
  // it is assigned. Use replace_ref_input to change a variable of strings.
  Tensor mutable_input(int index, bool /*lock_held*/ = true) {
    if (host().struct_size > offsetof(OF_Host, check_mutable))
      detail::ThrowIfFailed(host().check_mutable(frame_, index));
    return input(index);
  }
  // Gives the variable behind a Ref input a new value.
  void replace_ref_input(int index, const Tensor& value, bool /*lock_held*/ = true) {
    detail::ThrowIfFailed(host().assign_variable(frame_, index, &detail::ToAbiForm(value).abi()));
    if (IsConverted(value.dtype())) text_->tensors[index] = value;
  }
  // Makes a Ref output stand for the same variable as a Ref input.
  void forward_ref_input_to_ref_output(int input, int output) {
    detail::ThrowIfFailed(host().forward_variable(frame_, input, output));
  }
  // Makes a Ref output stand for the session's variable with this name.
  void set_output_variable(int output, std::string_view name) {
    detail::ThrowIfFailed(host().output_variable(frame_, output, detail::ToAbi(name)));
  }

  // Other ops, and random numbers.

  // Runs any loaded op on this kernel's device, threads and stream, and replaces `outputs`:
  //
  //   std::vector<Tensor> product;
  //   OP_REQUIRES_OK(context, context->Call("MatMul", {a, b}, {{"transpose_b", true}}, &product));
  //
  // Give a list argument as a vector of tensors, and `{}` for an optional input that is left out.
  // The op's mutable inputs change in place. Only a stateful op may call a stateful op, and only a
  // random op may call a random op. Calls may nest 32 deep.
  template <typename Tensors>
  Status Call(std::string_view op, std::initializer_list<detail::CallArgument> arguments,
              std::initializer_list<detail::EmittedAttr> attrs, Tensors* outputs) {
    static_cast<void>(&detail::kNeedsLevel<2, Tensors>);
    return detail::CallFromKernel<Tensors, detail::EmittedAttr>(frame_, op, arguments, attrs,
                                                                outputs);
  }

  // Returns the seed of this call, for a generator such as the one in opforge/random.h. It throws
  // an Error unless the op is declared with SetIsRandom().
  template <typename Seed = uint64_t>
  Seed random_seed() const {
    static_cast<void>(&detail::kNeedsLevel<2, Seed>);
    uint64_t seed = 0;
    detail::ThrowIfFailed(host().random_seed(frame_, &seed));
    return seed;
  }

  // Threads.

  // Returns the most threads that ParallelFor may use, including the calling thread.
  int num_threads() const { return frame_->num_threads; }

  // Calls `body(begin, end)` or `body(begin, end, worker)` for ranges that cover [0, total), and
  // returns when all are done. `unit_cost` is an estimate of the CPU cycles for one index; a cheap
  // loop runs on this thread alone. `worker` is below num_threads(), for indexing scratch memory.
  // Loops may nest. An exception in `body` is rethrown by this call.
  template <typename Body>
  void ParallelFor(int64_t total, int64_t unit_cost, Body body) const {
    const auto run = [](void* user, int64_t begin, int64_t end, [[maybe_unused]] int32_t worker) {
      return detail::Guard([&] {
        if constexpr (std::is_invocable_v<Body&, int64_t, int64_t>) {
          (*static_cast<Body*>(user))(begin, end);
        } else {
          (*static_cast<Body*>(user))(begin, end, worker);
        }
        return OkStatus();
      });
    };
    detail::ThrowIfFailed(host().parallel_for(frame_, total, unit_cost, run, &body));
  }

  // The device and the kernel.

  // Returns the stream on which a device kernel queues its work, or null on the CPU. See
  // opforge/cuda.h.
  void* stream() const { return frame_->stream; }

  // Returns the kernel object that is being called.
  OpKernel& op_kernel() const { return *kernel_; }
  // Returns the call in its C form, for use with the functions of OF_Host.
  OF_Frame* abi_frame() const { return frame_; }

 protected:
  // A call runs Begin(), which may throw, and then the kernel. End() always follows, and returns
  // the call's result.
  friend class KernelDefBuilder;
  OpKernelContext(OpKernel* kernel, OF_Frame* frame)
      : NodeInfo(frame->node), kernel_(kernel), frame_(frame) {}
  inline void Begin();
  OF_Status* End() noexcept {
    return OPFORGE_UNLIKELY(text_ != nullptr) ? text_->Finish(TakeFailure()) : TakeFailure();
  }

  // State for a subclass that the context is cast to, and that therefore cannot add members.
  void* overlay_state_ = nullptr;

 private:
  // Sets `tensor` even on failure, so that a kernel which ignores the Status gets an error, and not
  // a crash, when it uses the tensor.
  Status Allocate(int index, const OF_Shape* shape, Tensor** tensor) {
    *tensor = mutable_output(index);
    OF_Status* failure = host().allocate_output(frame_, index, shape);
    if (OPFORGE_UNLIKELY(text_ != nullptr) && failure == nullptr)
      failure = text_->MirrorOutput(index);
    return Status::Adopt(failure);
  }

  bool IsConverted(DataType dtype) const {
    return OPFORGE_UNLIKELY(text_ != nullptr) && detail::IsText(dtype);
  }

  OpKernel* kernel_;
  OF_Frame* frame_;
  detail::TextArguments* text_ = nullptr;
};

// An OpInputList receives the tensors of a list argument from OpKernelContext::input_list.
using OpInputList = BasicInputList<OpKernelContext, Tensor>;

}  // namespace opforge

#endif  // OPFORGE_SDK_KERNEL_CONTEXT_H_
