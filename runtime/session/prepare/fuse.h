// The second step of a preparation: replacing chains of nodes with single fused nodes.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_FUSE_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_FUSE_H_

#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

// Fuses each product that has constant weights with the scales, the biases, the addition and the
// activation that follow it. Then fuses the remaining nodes of those kinds with each other. A chain
// ends at a tensor that is fetched or that another node reads, and its last node gets the
// replacement.
void Fuse(Rewrite* rewrite);

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_FUSE_H_
