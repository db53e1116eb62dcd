// Graph: nodes, each checked as it is added.

#ifndef OPFORGE_RUNTIME_GRAPH_GRAPH_H_
#define OPFORGE_RUNTIME_GRAPH_GRAPH_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "framework/binding/shape_inference.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/status.h"
#include "runtime/graph/device_setter.h"
#include "runtime/graph/gradient_log.h"
#include "runtime/graph/name_index.h"
#include "runtime/graph/node.h"

namespace opforge::runtime {

// What shape functions and gradient functions may know of a tensor.
binding::KnownInput WhatIsKnown(Output output);

struct NodeSpec {
  std::shared_ptr<const host::Op> op;
  std::string_view scope;
  std::string_view name;    // Empty for the op's name.
  bool exact_name = false;  // Whether a name that is taken is an error, or gets a suffix.
  std::string_view device;
  std::vector<int32_t> argument_sizes;
  std::vector<Output> inputs;
  std::vector<const Node*> control_inputs;
  AttrList attrs;
};

// Nodes are only ever added, and each after its inputs. So there is no cycle, the order of ids is
// an order to run in, and sessions can run a graph while it grows. Safe to use from many threads.
class Graph {
 public:
  explicit Graph(const host::Registry* registry) : registry_(registry) {}

  const host::Registry& registry() const { return *registry_; }

  // Checks attrs, types and shapes, and adds the node. A failure leaves the graph as it was. A
  // random op with no seed gets an extra node that draws a seed, so that its gradient can read the
  // same seed.
  Status AddNode(NodeSpec spec, const Node** node);

  // The setter applies to the nodes that are added from now on.
  void set_device_setter(DeviceSetter setter);

  // Reserves "parent/name", with a suffix if that is taken. The text lives as long as the graph.
  Status NewScope(std::string_view parent, std::string_view name, std::string_view* scope);

  GradientLog& gradient_log() { return gradient_log_; }
  const GradientLog& gradient_log() const { return gradient_log_; }

  int64_t num_nodes() const;
  const Node* node(int64_t id) const;  // Null if there is none.

  // Finds a node by name. If there is none, the error suggests similar names.
  Status FindNode(std::string_view name, const Node** node) const;
  // Finds a tensor by a name such as "node:1", or "node" for the node's first output.
  Status FindOutput(std::string_view name, Output* output) const;

  // Checks that a caller's node or tensor exists and belongs to this graph.
  Status Check(const Node* node) const;
  Status Check(Output output) const;

 private:
  // The last suffix that each name has been given.
  using Suffixes = std::unordered_map<std::string, int64_t>;

  Status AddOne(NodeSpec spec, bool is_trial, const Node** node);
  Status CheckEdges(const NodeSpec& spec) const;

  const host::Registry* registry_;
  mutable std::shared_mutex mutex_;
  std::deque<Node> nodes_;
  NameIndex by_name_;
  std::unordered_set<std::string> scopes_;
  Suffixes node_suffixes_;
  Suffixes scope_suffixes_;
  DeviceSetter device_setter_;
  GradientLog gradient_log_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_GRAPH_H_
