// The inputs that a kernel sees instead of the inputs that its caller gave.

#ifndef OPFORGE_FRAMEWORK_HOST_SUBSTITUTES_H_
#define OPFORGE_FRAMEWORK_HOST_SUBSTITUTES_H_

#include <forward_list>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/call.h"
#include "framework/host/resources.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// Keeps its memory from one call to the next.
class Call::Substitutes {
 public:
  // Points the frame at a list of inputs that can be changed, until End(). The list has the inputs
  // that the plugin declared: an omitted input keeps its index, and the seed is not listed.
  void Begin(const BoundOp& node, OF_Frame* frame);
  void End() noexcept;

  // Replaces each input that stands for a variable. A Ref input becomes the variable's own value,
  // locked and writable, and any other input becomes the variable's current value. In both cases
  // the value is moved to the device that the kernel expects.
  Status ResolveVariables(const Kernel& kernel, Queue queue);
  // Returns the input's variable, or null if the input is not a Ref.
  Variable* VariableOf(int input) const;

  // Puts `value` in the place of a mutable input that the kernel may not write to.
  void Replace(int input, Tensor value);
  // Returns whether the kernel sees the same tensor object that the caller gave.
  bool IsOriginal(int input) const { return inputs_[input] == given_[input]; }

  // Returns a locked variable that has no value, or null if there is none.
  const Variable* FindUnassigned() const;

  // If `tensor` lies within an input, copies that input unless this call has already copied it.
  Status CopyInputUnder(const Tensor& tensor, Queue queue);
  // If `tensor` lies within an input that has been copied, gives the same part of the copy.
  bool FindCopy(const Tensor& tensor, Tensor* part) const;
  // Returns whether this exact object is one of the call's inputs, which other calls may be
  // reading.
  bool IsInput(const OF_Tensor* tensor) const;

 private:
  struct Copy {
    const Tensor* original;
    Tensor copy;
  };

  std::vector<OF_Tensor*> given_;
  std::vector<OF_Tensor*> inputs_;
  std::vector<Tensor> values_;  // Two slots per input are reserved, so values never move.
  Tensor left_out_;
  std::vector<Variable*> locked_;
  std::forward_list<Copy> copies_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SUBSTITUTES_H_
