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

// Maps an op's name to the function that replaces its gradient.
using GradientOverrides = std::map<std::string, BackwardFunction, std::less<>>;

// A part of a graph that is differentiated as a whole.
struct Region {
  std::string name;  // The name is used as a scope.
  std::vector<Output> inputs;
  // All the outputs of some nodes. Those nodes were all added before any node that reads these
  // outputs.
  std::vector<Output> outputs;
  BackwardFunction backward;
};

struct GradientRequest {
  std::vector<Output> ys;
  // Empty, or a gradient for each y. A missing gradient stands for a tensor of ones.
  std::vector<Output> y_gradients;
  std::vector<Output> xs;
  // Tensors whose gradients are wanted only if they are on the way to an x.
  std::vector<Output> watched;
  std::vector<Output> constants;  // No gradient flows back through these tensors.
  bool zeros_if_unconnected = false;
  std::string_view scope;  // The new nodes go into "<scope>/gradients".
  GradientOverrides overrides;
  Span<Region> regions;
};

// Returns the gradient of the sum of all elements of `ys` for each x, and then for each watched
// tensor. Adds only the nodes that these gradients need. A failure may leave unused nodes.
Status AddGradients(Graph* graph, const GradientRequest& request, std::vector<Output>* gradients);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_GRADIENTS_H_
