// Kernel: a plugin's kernel object for one node on one kind of device.

#ifndef OPFORGE_FRAMEWORK_HOST_KERNEL_H_
#define OPFORGE_FRAMEWORK_HOST_KERNEL_H_

#include <atomic>
#include <memory>
#include <string_view>

#include "framework/host/bound_op.h"
#include "framework/host/registry/op.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct Variable;

// The op's best kernel for the node on this type of device, or null if none fits.
const Registered<KernelDef>* FindKernel(const BoundOp& node, std::string_view device_type);

// Says that none fits, and lists those that exist.
Status NoKernel(const BoundOp& node, std::string_view devices);

class Kernel {
 public:
  // Runs the kernel's constructor. A failure names the node.
  static Status Create(std::shared_ptr<const BoundOp> node, std::string_view device_type,
                       std::unique_ptr<Kernel>* kernel);

  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  const BoundOp& node() const { return *node_; }
  const Registered<KernelDef>& registered() const { return *registered_; }
  bool is_async() const { return is_async_; }

 private:
  friend class Call;

  Kernel(std::shared_ptr<const BoundOp> node, const Registered<KernelDef>* registered);

  // What each call reads comes first.
  OF_Status* (*compute_)(void* kernel, OF_Frame* frame);
  void* object_;
  bool has_dims_;
  bool is_async_;
  bool is_plain_;  // Neither of those, and no output is text or a Ref.
  bool is_created_ = false;
  std::shared_ptr<const BoundOp> node_;
  const Registered<KernelDef>* registered_;
  // The variable that the kernel last named, which spares a steady run the look-up.
  mutable std::atomic<Variable*> variable_ = nullptr;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_KERNEL_H_
