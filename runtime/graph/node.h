// Node: one op in a graph. Output: one of its tensors.

#ifndef OPFORGE_RUNTIME_GRAPH_NODE_H_
#define OPFORGE_RUNTIME_GRAPH_NODE_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "framework/host/bound_op.h"
#include "opforge/base/data_type.h"
#include "opforge/base/tensor_shape.h"

namespace opforge::runtime {

class Graph;
struct Node;

struct Output {
  DataType dtype() const;
  const PartialTensorShape& shape() const;
  bool is_ref() const;
  std::string DebugString() const;  // As in "input/x:0".

  friend bool operator==(Output a, Output b) { return a.node == b.node && a.index == b.index; }

  const Node* node = nullptr;
  int64_t index = 0;
};

// Immutable once it is in a graph.
struct Node {
  const std::string& name() const { return op->node_name(); }
  // Returns whether the node has no inputs, and its only output is a variable.
  bool is_variable() const {
    return inputs.empty() && op->num_outputs == 1 && op->output_argument(0).is_ref;
  }
  // Whether this input is a variable or a resource, which ties the node to the device that has it.
  bool SharesStateThrough(int input) const {
    return op->input_argument(input).is_ref || op->input_type(input) == DT_RESOURCE;
  }

  const Graph* graph = nullptr;
  uint32_t id = 0;  // Nodes are numbered from 0 as they are added, so inputs have lower ids.
  std::shared_ptr<const host::BoundOp> op;
  std::vector<Output> inputs;
  std::vector<const Node*> control_inputs;
  std::vector<PartialTensorShape> output_shapes;
  std::string device;  // As requested; empty for any.
};

struct OutputHash {
  size_t operator()(Output output) const { return size_t{output.node->id} << 20 | output.index; }
};

// Sorts nodes into the order in which they were added, which is a valid execution order.
inline void SortById(std::vector<const Node*>* nodes) {
  std::sort(nodes->begin(), nodes->end(), [](auto* a, auto* b) { return a->id < b->id; });
}

inline DataType Output::dtype() const { return node->op->output_type(static_cast<int>(index)); }
inline const PartialTensorShape& Output::shape() const { return node->output_shapes[index]; }
inline bool Output::is_ref() const {
  return node->op->output_argument(static_cast<int>(index)).is_ref;
}
inline std::string Output::DebugString() const { return StrCat(node->name(), ":", index); }

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_NODE_H_
