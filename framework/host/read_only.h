// The mark on a tensor that a kernel must not write to.

#ifndef OPFORGE_FRAMEWORK_HOST_READ_ONLY_H_
#define OPFORGE_FRAMEWORK_HOST_READ_ONLY_H_

#include "opforge/plugin_abi.h"

namespace opforge::host {

// The host's OF_Tensor.make_writable.
OF_Status* MakeWritable(OF_Tensor* tensor, void** data);

inline void MarkReadOnly(OF_Tensor* tensor) { tensor->make_writable = &MakeWritable; }

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_READ_ONLY_H_
