// Tensors that may be strided: copying their elements, and telling whether they share any.

#ifndef OPFORGE_FRAMEWORK_HOST_STRIDES_H_
#define OPFORGE_FRAMEWORK_HOST_STRIDES_H_

#include "framework/host/queue.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// Copies between tensors of one type and shape, of which at least one is strided. The elements of a
// strided tensor on an accelerator are copied through the CPU.
Status CopyStrided(const Tensor& from, const Tensor& to, Queue queue);

// Overlap and OverlapsItself are exact, so the even and the odd columns of one array do not
// overlap. If the strides are too complex for a bounded search to decide, they return true.
bool Overlap(const Tensor& a, const Tensor& b);
bool OverlapsItself(const Tensor& tensor);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_STRIDES_H_
