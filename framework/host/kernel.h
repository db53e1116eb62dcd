// Kernel: a plugin's kernel object for one node on one kind of device.

#ifndef OPFORGE_FRAMEWORK_HOST_KERNEL_H_
#define OPFORGE_FRAMEWORK_HOST_KERNEL_H_

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/queue.h"
#include "framework/host/registry/op.h"
#include "framework/host/seeds.h"
#include "framework/host/shape_memo.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct Variable;

// The op's best kernel for the node on this type of device, or null if none fits.
const Registered<KernelDef>* FindKernel(const BoundOp& node, std::string_view device_type);

// Returns the error for when no kernel fits, which lists the op's kernels.
Status NoKernel(const BoundOp& node, std::string_view devices);

// Returns whether a kernel for an accelerator keeps this input or output in the CPU's memory.
bool IsInHostMemory(const KernelDef& kernel, const ArgDef& argument, DataType dtype);

class Kernel {
 public:
  // Runs the kernel's constructor. A failure names the node.
  static Status Create(std::shared_ptr<const BoundOp> node, std::unique_ptr<Kernel>* kernel);
  // Does the same for an accelerator. The kernel's frames name the device as `device_name`.
  static Status Create(std::shared_ptr<const BoundOp> node, Accelerator* device,
                       std::string_view device_name, std::unique_ptr<Kernel>* kernel);
  // Makes a kernel for an op whose output is an input or an attr. The host copies the value to
  // `to`.
  static Status CreateMover(std::shared_ptr<const BoundOp> node, Accelerator* from, Accelerator* to,
                            std::unique_ptr<Kernel>* kernel);

  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  // State that few kernels need. It is made on first use.
  struct Extras {
    SeedSequence seeds;
    std::shared_ptr<void> callees;  // The kernels that this kernel calls. An OpCaller owns it.
  };
  Extras& extras() const;

  const BoundOp& node() const { return *node_; }
  const Registered<KernelDef>& registered() const { return *registered_; }
  bool is_async() const { return is_async_; }
  // A stateful kernel may keep its inputs and outputs, so it must not be given a caller's memory.
  bool may_keep_tensors() const { return may_keep_tensors_; }

  // Prefetches the memory that a call reads through this object's pointers.
  void Prefetch() const {
    __builtin_prefetch(object_);
    __builtin_prefetch(declared_);
    __builtin_prefetch(reinterpret_cast<const char*>(declared_) + sizeof(OF_Node) - 1);
    memo_.Prefetch();
  }

  // The device of the kernel whose constructor is running on this thread. Null for the CPU.
  static Accelerator* DeviceUnderConstruction();

  // Where the kernel runs, and where each of its tensors is.
  Accelerator* device() const { return site_ ? site_->device : nullptr; }
  Accelerator* input_memory(int index) const { return site_ ? site_->inputs[index] : nullptr; }
  // Does what input_memory does, given the index that the plugin uses for the input.
  Accelerator* declared_input_memory(int index) const {
    const int given = site_ ? node_->GivenInput(index) : -1;
    return given < 0 ? nullptr : input_memory(given);
  }
  Accelerator* output_memory(int index) const { return site_ ? site_->outputs[index] : nullptr; }

 private:
  friend class Call;

  struct Site {
    Accelerator* device;
    std::string device_name;
    std::vector<Accelerator*> inputs;
    std::vector<Accelerator*> outputs;
  };

  Kernel(std::shared_ptr<const BoundOp> node, const Registered<KernelDef>* registered);

  static Status Construct(std::shared_ptr<const BoundOp> node, std::string_view device_type,
                          std::unique_ptr<Kernel>* kernel);
  void MoveTo(Site site);

  // The fields that every call reads come first.
  OF_Status* (*compute_)(void* kernel, OF_Frame* frame);
  void* object_;
  const BoundOp* declared_;
  bool has_dims_;
  bool is_async_;
  bool substitutes_;  // The plugin's inputs differ from the caller's, or some are mutable.
  // The kernel is synchronous, runs on the CPU, substitutes no input, and has no text or Ref
  // output.
  bool is_plain_;
  bool needs_zeros_;  // Whether the tensors that the kernel allocates must be zeroed.
  bool may_keep_tensors_;
  bool is_created_ = false;
  mutable ShapeMemo memo_;
  std::shared_ptr<const BoundOp> node_;
  const Registered<KernelDef>* registered_;
  std::unique_ptr<const Site> site_;  // Null if everything is on the CPU.
  // The variable that the kernel last named, cached so that later calls skip the lookup.
  mutable std::atomic<Variable*> variable_ = nullptr;
  mutable std::atomic<Extras*> extras_ = nullptr;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_KERNEL_H_
