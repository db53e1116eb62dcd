// NodeWriter: adds nodes by op name, for the parts of the runtime that write graphs themselves.

#ifndef OPFORGE_RUNTIME_GRAPH_NODE_WRITER_H_
#define OPFORGE_RUNTIME_GRAPH_NODE_WRITER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/exception.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {

inline void ThrowIfError(const Status& status) {
  if (!status.ok()) throw Error(status);
}

// Each method that gives a NodeWriter gives a changed copy. Text is borrowed. A failure is thrown
// as an Error, which the C API catches.
class NodeWriter {
 public:
  explicit NodeWriter(Graph* graph, std::string_view scope = {}) : graph_(graph) {
    spec_.scope = scope;
  }

  Graph& graph() const { return *graph_; }
  std::string_view scope() const { return spec_.scope; }
  std::string_view device() const { return spec_.device; }

  NodeWriter SubScope(std::string_view name) const;
  NodeWriter Named(std::string_view name) const;  // A name that is taken is an error.
  NodeWriter On(std::string_view device) const;
  NodeWriter After(std::vector<const Node*> nodes) const;

  // Adds a node, and returns its first output. A list argument takes the inputs that are left over
  // from the other arguments.
  Output Op(std::string_view op, std::vector<Output> inputs, AttrList attrs = {}) const;
  // Adds a node with the same op version and attrs as `op`.
  const Node* Like(const host::BoundOp& op, std::vector<Output> inputs) const;

  Output Constant(const Tensor& value) const;
  Output Scalar(float value, DataType dtype) const;
  Output Integers(Span<int64_t> values) const;

 private:
  const Node* Add(NodeSpec spec) const;

  Graph* graph_;
  NodeSpec spec_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_NODE_WRITER_H_
