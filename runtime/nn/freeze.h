// Making a graph for inference, which needs no checkpoint.

#ifndef OPFORGE_RUNTIME_NN_FREEZE_H_
#define OPFORGE_RUNTIME_NN_FREEZE_H_

#include "opforge/base/span.h"
#include "runtime/graph/graph.h"
#include "runtime/session/session.h"

namespace opforge::runtime::nn {

// Copies the nodes that `outputs` need into `frozen`, under the same names. Each variable becomes a
// constant with the value that it has in `session`. Throws an Error.
void Freeze(const Graph& graph, Session* session, Span<Output> outputs, Graph* frozen);

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_FREEZE_H_
