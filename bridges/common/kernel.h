// Running an op's kernel on a framework's tensors.

#ifndef OPFORGE_BRIDGES_COMMON_KERNEL_H_
#define OPFORGE_BRIDGES_COMMON_KERNEL_H_

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "bridges/common/ops.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/tensor.h"

namespace opforge::bridges {

// One use of an op: a node of a framework's graph, or one set of attr values in eager calls.
struct KernelRequest : detail::Signature {
  std::vector<DataType> output_types;  // As the framework expects them.
  OF_Device* device = nullptr;         // Null for the CPU.
};

// Sets the rank of a tensor that has no shape yet. Returns the array for the caller to fill with
// sizes.
inline int64_t* SetRank(size_t rank, Tensor* tensor) {
  OF_Shape& shape = tensor->abi().shape;
  shape.rank = static_cast<int64_t>(rank);
  if (rank <= OF_INLINE_RANK) return shape.inline_dims;
  shape.long_dims_owner = detail::NewBuffer(rank * sizeof(int64_t));
  auto* sizes = static_cast<int64_t*>(detail::Payload(shape.long_dims_owner));
  shape.long_dims = sizes;
  return sizes;
}

// Allocates a buffer for a tensor that has no memory yet, and returns the data pointer.
inline void* OwnMemory(size_t bytes, Tensor* tensor) {
  tensor->abi().buffer = detail::NewBuffer(bytes);
  return tensor->abi().data = detail::Payload(tensor->abi().buffer);
}

// Copies a tensor in the ABI's form into OpForge's memory.
Tensor CopyOf(const Tensor& tensor);

// A framework's side of one call. An index counts tensors.
class Frame {
 public:
  // Sets the shape and `data` of `tensor`, whose type is already set. The memory must stay valid
  // for the call, or else `tensor` must own it.
  virtual void ReadInput(int index, Tensor* tensor) = 0;
  // Returns the memory for an output that is not of strings. It is called once for each output. If
  // the output is the new value of a mutable input, `mutated` is that input's index, and the output
  // may reuse the input's memory. Otherwise `mutated` is -1.
  virtual void* AllocateOutput(int index, DataType type, const TensorShape& shape, int mutated) = 0;
  // Makes an output of strings from a tensor in the ABI's form.
  virtual void WriteStrings(int index, const Tensor& strings) = 0;
  // Implements OF_CallOptions.run_tasks. It is called only if `num_threads` is set.
  virtual void RunTasks(int32_t count, void (*task)(void* state, int32_t index), void* state) {
    for (int32_t i = 0; i < count; ++i) task(state, i);
  }

  int32_t num_threads = 0;  // 0 leaves parallel loops to OpForge's own threads.

 protected:
  ~Frame() = default;
};

// The kernel object of one version of an op, for one use. Equal uses of a stateless op share a
// kernel object.
class FrameKernel {
 public:
  // Fails if the op's outputs are not those that the framework expects.
  FrameKernel(const Op& op, const KernelRequest& use);

  const OF_Node& node() const { return *node_; }
  uint64_t generation() const { return generation_; }

  // Runs the kernel directly on the framework's memory. For a stateful op, the host copies.
  void Run(Frame* frame) const;

  // Runs the kernel into outputs that the framework has already allocated. No output may hold
  // strings. The tensors are only borrowed.
  void RunInto(const OF_Tensor* inputs, OF_Tensor* outputs) const {
    static constexpr OF_CallOptions kOptions = [] {
      OF_CallOptions options = {};
      options.struct_size = sizeof(options);
      options.has_outputs = 1;
      return options;
    }();
    ThrowIfFailed(OF_CallKernel(kernel_.get(), inputs, outputs, &kOptions));
  }

  // Does the same for tensors in a GPU's memory. The inputs must be ready on `stream`, and the
  // outputs become ready on `stream`.
  void RunInto(const OF_Tensor* inputs, OF_Tensor* outputs, void* stream) const {
    OF_CallOptions options = {};
    options.struct_size = sizeof(options);
    options.has_outputs = 1;
    options.stream = stream;
    ThrowIfFailed(OF_CallKernel(kernel_.get(), inputs, outputs, &options));
  }

 private:
  struct Call;

  int MutatedInput(int output) const {
    const int index = output - node_->num_outputs + static_cast<int>(mutable_inputs_.size());
    return index < 0 ? -1 : mutable_inputs_[index];
  }

  detail::KernelHandle kernel_;
  const OF_Node* node_;
  uint64_t generation_;
  bool is_stateful_;
  std::vector<int> mutable_inputs_;
};

// A kernel that follows reloads, for a framework that never recreates its kernels.
class LiveKernel {
 public:
  LiveKernel(std::string_view op_name, KernelRequest use);

  // Returns the kernel of the op's latest version, which is the same object until the op changes.
  // Fails while the op is unloaded. Safe to call from many threads.
  const FrameKernel& Current() {
    if (OPFORGE_UNLIKELY(__atomic_load_n(registry_generation_, __ATOMIC_ACQUIRE) !=
                         checked_generation_.load(std::memory_order_acquire))) {
      Refresh();
    }
    return *current_.load(std::memory_order_acquire);
  }

 private:
  void Refresh();

  const uint64_t* registry_generation_ = nullptr;
  std::atomic<uint64_t> checked_generation_ = 0;
  std::atomic<const FrameKernel*> current_ = nullptr;
  const std::string op_name_;
  const KernelRequest use_;
  std::mutex mutex_;
  std::forward_list<FrameKernel>
      // The newest version comes first. Older versions are kept, because a call may still be using
      // them.
      versions_;
};

}  // namespace opforge::bridges

#endif  // OPFORGE_BRIDGES_COMMON_KERNEL_H_
