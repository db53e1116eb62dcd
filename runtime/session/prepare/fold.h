// The first step of a preparation: computing all that depends on constants alone.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_FOLD_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_FOLD_H_

#include "framework/host/call.h"
#include "runtime/session/prepare/rewrite.h"

namespace opforge::runtime::prepare {

// Bypasses the nodes that only pass their inputs on, and replaces each node whose inputs are all
// constants by a Const. A node whose kernel fails stays, so that the run reports the failure.
void FoldConstants(const host::CallEnvironment& environment, Rewrite* rewrite);

}  // namespace opforge::runtime::prepare

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_FOLD_H_
