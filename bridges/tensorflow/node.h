// What TensorFlow asks of one node: to make its kernel, and to run it.

#ifndef OPFORGE_BRIDGES_TENSORFLOW_NODE_H_
#define OPFORGE_BRIDGES_TENSORFLOW_NODE_H_

#include "bridges/common/kernel.h"
#include "bridges/tensorflow/api.h"
#include "bridges/tensorflow/definition.h"
#include "bridges/tensorflow/message.h"

namespace opforge::bridges::tf {

// `node` is the NodeDef of `construction`, and its op was registered from `definition`.
KernelRequest ReadUse(const Definition& definition, const Message& node,
                      TF_OpKernelConstruction* construction);

// Runs `kernel`, which is a LiveKernel, and reports any failure to the context.
void Compute(void* kernel, TF_OpKernelContext* context) noexcept;

}  // namespace opforge::bridges::tf

#endif  // OPFORGE_BRIDGES_TENSORFLOW_NODE_H_
