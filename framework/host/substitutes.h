// The inputs that a kernel sees in place of those that its caller gave.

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
  // that the plugin declared: each that is left out has its place, and the seed has none.
  void Begin(const BoundOp& node, OF_Frame* frame);
  void End() noexcept;

  // Replaces each input that stands for a variable: a Ref input by the variable's own value, locked
  // and writable, and any other by the value that it has now. Either is brought to the memory that
  // the kernel wants it in.
  Status ResolveVariables(const Kernel& kernel, Queue queue);
  // Null unless the input is a Ref.
  Variable* VariableOf(int input) const;

  // Puts `value` in the place of a mutable input that the kernel may not write to.
  void Replace(int input, Tensor value);
  // Whether the kernel sees the very tensor that the caller gave.
  bool IsOriginal(int input) const { return inputs_[input] == given_[input]; }

  // One of the locked variables that has no value; null if there is none.
  const Variable* FindUnassigned() const;

  // If `tensor` lies within an input, copies that input unless this call has already.
  Status CopyInputUnder(const Tensor& tensor, Queue queue);
  // If `tensor` lies within an input that has been copied, gives the same part of the copy.
  bool FindCopy(const Tensor& tensor, Tensor* part) const;
  // Whether this very object is one of the call's inputs, which other calls may be reading.
  bool IsInput(const OF_Tensor* tensor) const;

 private:
  struct Copy {
    const Tensor* original;
    Tensor copy;
  };

  std::vector<OF_Tensor*> given_;
  std::vector<OF_Tensor*> inputs_;
  std::vector<Tensor> values_;  // Each input has room for two, so they never move.
  Tensor left_out_;
  std::vector<Variable*> locked_;
  std::forward_list<Copy> copies_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SUBSTITUTES_H_
