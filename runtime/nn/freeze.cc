#include "runtime/nn/freeze.h"

#include <utility>
#include <vector>

#include "runtime/graph/node_writer.h"
#include "runtime/graph/prune.h"

namespace opforge::runtime::nn {

void Freeze(const Graph& graph, Session* session, Span<Output> outputs, Graph* frozen) {
  Subgraph subgraph;
  ThrowIfError(Subgraph::Prune(graph, {{}, outputs, {}}, &subgraph));

  std::vector<Output> variables;
  for (const Node* node : subgraph.nodes()) {
    if (node->is_variable()) variables.push_back({node, 0});
  }
  std::vector<Tensor> values(variables.size());
  Plan* plan = nullptr;
  ThrowIfError(session->Prepare({{}, variables, {}}, &plan));
  ThrowIfError(plan->Run(nullptr, values.empty() ? nullptr : &values[0].abi(), {}));

  auto value = values.begin();
  std::vector<const Node*> copies;
  for (const Node* node : subgraph.nodes()) {
    const auto copy_of = [&](const Node* original) {
      return copies[subgraph.PositionOf(original)];
    };
    std::vector<Output> inputs;
    for (Output input : node->inputs) inputs.push_back({copy_of(input.node), input.index});
    std::vector<const Node*> before;
    for (const Node* control : node->control_inputs) before.push_back(copy_of(control));
    const NodeWriter writer = NodeWriter(frozen).Named(node->name()).On(node->device).After(before);
    copies.push_back(node->is_variable() ? writer.Constant(*value++).node
                                         : writer.Like(*node->op, std::move(inputs)));
  }
}

}  // namespace opforge::runtime::nn
