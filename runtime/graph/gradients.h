// Reverse-mode differentiation: adds the nodes that compute a graph's gradients.

#ifndef OPFORGE_RUNTIME_GRAPH_GRADIENTS_H_
#define OPFORGE_RUNTIME_GRAPH_GRADIENTS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {

// Throughout, an Output with no node stands for "no gradient".

// One step backwards: through a node, or through a Region.
struct BackwardStep {
  const Node* node;  // Null for a Region.
  // For the nodes that the step adds.
  std::string_view scope;
  std::string_view device;
  Span<Output> inputs;
  Span<Output> outputs;
  Span<Output> output_gradients;  // Zeros for a floating-point output that the result does not use.
  Span<uint8_t> needs_gradient;   // For each input.
};

// Adds nodes to the graph, and gives a gradient for each input.
using BackwardFunction =
    std::function<Status(const BackwardStep& step, std::vector<Output>* gradients)>;

// By op name: functions that take the place of the ops' own.
using GradientOverrides = std::map<std::string, BackwardFunction, std::less<>>;

// A part of a graph that is differentiated as a whole.
struct Region {
  std::string name;  // As a scope.
  std::vector<Output> inputs;
  // All the outputs of some nodes that were added before any node that reads one of them.
  std::vector<Output> outputs;
  BackwardFunction backward;
};

struct GradientRequest {
  std::vector<Output> ys;
  std::vector<Output> y_gradients;  // Empty, or one for each y. Where there is none, it is ones.
  std::vector<Output> xs;
  // Tensors whose gradients are wanted only if they are on the way to an x.
  std::vector<Output> watched;
  std::vector<Output> constants;  // No gradient flows from these to the tensors that they read.
  bool zeros_if_unconnected = false;
  std::string_view scope;  // The new nodes go into "<scope>/gradients".
  GradientOverrides overrides;
  Span<Region> regions;
};

// Gives the gradient of the sum of all elements of `ys` for each x, and then for each watched
// tensor. Adds only the nodes that those need. After a failure some may remain, which nothing uses.
Status AddGradients(Graph* graph, const GradientRequest& request, std::vector<Output>* gradients);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_GRADIENTS_H_
