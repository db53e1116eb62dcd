// OpKernel: the class that an op's author derives from.

#ifndef OPFORGE_SDK_OP_KERNEL_H_
#define OPFORGE_SDK_OP_KERNEL_H_

#include <string_view>

#include "opforge/sdk/kernel_context.h"
#include "opforge/sdk/node_info.h"
#include "opforge/sdk/op_requires.h"

namespace opforge {

// The argument of a kernel's constructor. Read attrs with GetAttr, and reject bad values with
// OP_REQUIRES.
class OpKernelConstruction : public NodeInfo, public detail::FirstFailure {
 public:
  // Borrows both arguments. The SDK makes this object for a kernel's constructor.
  OpKernelConstruction(const OF_Node* node, OF_String device_type)
      : NodeInfo(node), device_type_(device_type) {}

  // Returns the device type that the kernel was registered for, such as DEVICE_CPU, DEVICE_GPU or
  // DEVICE_DEFAULT.
  std::string_view device_type() const { return detail::View(device_type_); }

 private:
  OF_String device_type_;
};

// A session makes one kernel object for each node. Compute may run on several threads at once, so
// guard any member that it changes.
class OpKernel : public NodeInfo {
 public:
  // REGISTER_KERNEL_BUILDER passes the kernel's constructor a pointer to this type.
  using Construction = OpKernelConstruction;

  // Pass on the derived constructor's argument, which is valid only until that constructor returns.
  OPFORGE_HIDDEN OPFORGE_RARE explicit OpKernel(OpKernelConstruction* construction)
      : NodeInfo(construction->abi_node()) {
    const OF_Node& node = *abi_node();
    bool has_text = false;
    for (int i = 0; i < node.num_inputs; ++i) has_text |= detail::IsText(node.input_types[i]);
    for (int i = 0; i < node.num_outputs; ++i) has_text |= detail::IsText(node.output_types[i]);
    if (has_text) new_text_ = detail::new_text_arguments;
  }
  OpKernel(const OpKernel&) = delete;
  OpKernel& operator=(const OpKernel&) = delete;
  virtual ~OpKernel() = default;

  // Runs the kernel, which must set every output or fail. An exception also fails the call.
  virtual void Compute(OpKernelContext* context) = 0;

 private:
  friend class OpKernelContext;

  detail::TextArguments::Factory new_text_ = nullptr;
};

inline void OpKernelContext::Begin() {
  if (OPFORGE_UNLIKELY(kernel_->new_text_ != nullptr)) text_ = kernel_->new_text_(frame_);
}

}  // namespace opforge

#endif  // OPFORGE_SDK_OP_KERNEL_H_
