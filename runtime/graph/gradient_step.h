// One step backwards through a node, by the gradient function of its op.

#ifndef OPFORGE_RUNTIME_GRAPH_GRADIENT_STEP_H_
#define OPFORGE_RUNTIME_GRAPH_GRADIENT_STEP_H_

#include <memory>
#include <vector>

#include "framework/host/registry/registry.h"
#include "runtime/graph/gradients.h"

namespace opforge::runtime {

// Adds the nodes of the step, and returns a gradient for each input. The step may lack some output
// gradients. A plugin's gradient is recorded in `pass`. Throws an Error.
std::vector<Output> AddOpGradient(Graph* graph, const host::Snapshot& ops, const BackwardStep& step,
                                  BackwardPass* pass);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_GRADIENT_STEP_H_
