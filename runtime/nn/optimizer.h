// Optimizer: writes the nodes that move parameters against their gradients.

#ifndef OPFORGE_RUNTIME_NN_OPTIMIZER_H_
#define OPFORGE_RUNTIME_NN_OPTIMIZER_H_

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/nn/layer.h"
#include "runtime/nn/settings.h"

namespace opforge::runtime::nn {

// Its methods throw Errors.
class Optimizer {
 public:
  // Checks the kind and the attrs, and adds no node.
  Optimizer(Graph* graph, std::string_view kind, AttrList attrs);

  // Returns a node that updates `param` on the parameter's device, after `ready` has run.
  const Node* Update(const Blob& param, const Node* ready);

  // Returns the nodes that reset the optimizer's variables.
  const std::vector<const Node*>& initializers() const { return initializers_; }

 private:
  // Each of these is made once for each type of parameter.
  Output Setting(const std::string& name, DataType dtype);
  Output PowerOf(const std::string& name, const Blob& param, const Node* ready);

  Output NewVariable(const std::string& name, std::string_view device, Output initial_value);

  NodeWriter root_;
  std::string kind_;
  Settings settings_;
  std::map<std::pair<std::string, DataType>, Output> shared_;
  std::vector<const Node*> initializers_;
};

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_OPTIMIZER_H_
