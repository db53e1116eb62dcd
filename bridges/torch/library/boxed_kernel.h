// BoxedOp: runs an op on the boxed arguments that PyTorch's dispatcher gives a native kernel.

#ifndef OPFORGE_BRIDGES_TORCH_LIBRARY_BOXED_KERNEL_H_
#define OPFORGE_BRIDGES_TORCH_LIBRARY_BOXED_KERNEL_H_

#include <vector>

#include "bridges/common/ops.h"
#include "bridges/torch/shim/shim.h"

namespace opforge::bridges::torch {

// The operator has the parameters that Schema gives, with a seed if the op is random. Safe to call
// from many threads.
class BoxedOp {
 public:
  explicit BoxedOp(Op op);

  // Takes the arguments off the stack, and puts the results there. A failure is a thrown Error.
  void Run(Boxed* stack) const;

 private:
  const Op op_;
  std::vector<const OF_ArgInfo*> inputs_;
  const std::vector<const OF_AttrInfo*> attrs_;
  detail::Owned<OF_KernelCache, OF_DeleteKernelCache> kernels_;
};

}  // namespace opforge::bridges::torch

#endif  // OPFORGE_BRIDGES_TORCH_LIBRARY_BOXED_KERNEL_H_
