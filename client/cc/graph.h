// Graph, and the handles on its nodes and their tensors.

#ifndef OPFORGE_CC_GRAPH_H_
#define OPFORGE_CC_GRAPH_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/exception.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor_shape.h"
#include "opforge/c_api.h"
#include "opforge/sdk/node_info.h"

namespace opforge {

class Output;
// An OutputList holds several tensors of a graph, such as those of a list argument.
using OutputList = std::vector<Output>;

// A handle on a node, usable for as long as its graph lives. If adding a node fails, the resulting
// Operation is not valid(), and has no name and no outputs.
class Operation {
 public:
  Operation() = default;
  // Wraps a node of the C API, which its graph goes on owning.
  explicit Operation(const OF_Operation* handle) : handle_(handle) {}

  // Returns whether this refers to a node.
  bool valid() const { return handle_ != nullptr; }
  // Returns the node for the C API, or null if it is not valid().
  const OF_Operation* handle() const { return handle_; }

  // Returns the node's name with its scopes, which is unique in the graph.
  std::string name() const { return valid() ? info().name() : ""; }
  // Returns the name of the node's op, as in "MatMul".
  std::string type() const { return valid() ? info().type_string() : ""; }
  // Returns the device that the node asks for, which may be empty.
  std::string device() const { return std::string(detail::View(OF_OperationDevice(handle_))); }
  // num_inputs() and num_outputs() count tensors: a list argument has one for each element.
  int num_inputs() const { return valid() ? info().num_inputs() : 0; }
  int num_outputs() const { return valid() ? info().num_outputs() : 0; }

  // input() and output() return a tensor by its index. If there is none, the result is not valid().
  inline Output input(int index) const;
  inline Output output(int index) const;
  // Returns the tensor of the named output argument. It is valid() only if there is exactly one.
  inline Output output(std::string_view argument) const;
  // Returns the tensors of the named output argument, or none if there is no such argument.
  inline OutputList outputs(std::string_view argument) const;

  // Reads one of the node's attrs, into any type that NodeInfo::GetAttr takes.
  template <typename T>
  Status GetAttr(std::string_view name, T* value) const {
    return valid() ? info().GetAttr(name, value)
                   : Status(error::INVALID_ARGUMENT, "the node is not valid");
  }

  // Two Operations are equal if they refer to the same node.
  friend bool operator==(Operation a, Operation b) { return a.handle_ == b.handle_; }
  friend bool operator!=(Operation a, Operation b) { return !(a == b); }

 private:
  friend class Output;

  NodeInfo info() const { return NodeInfo(OF_OperationNode(handle_)); }

  const OF_Operation* handle_ = nullptr;
};

// One output tensor of a node.
class Output {
 public:
  Output() = default;
  // Wraps a tensor of the C API.
  explicit Output(OF_Output handle) : handle_(handle) {}

  // Returns whether this refers to an output that its node has.
  bool valid() const { return OF_OutputShape(handle_) != nullptr; }
  // Returns the tensor for the C API.
  OF_Output handle() const { return handle_; }

  // Returns the node that computes the tensor.
  Operation op() const { return Operation(handle_.operation); }
  // Returns the tensor's place among all the outputs of its node.
  int index() const { return static_cast<int>(handle_.index); }
  // Returns the name that a run accepts for the tensor, as in "node:1".
  std::string name() const { return StrCat(op().name(), ":", index()); }
  // Returns the type of the elements, or DT_INVALID if the tensor is not valid().
  DataType type() const { return valid() ? op().info().output_type(index()) : DT_INVALID; }
  // Returns the tensor's shape, as far as it is known before a run.
  PartialTensorShape shape() const {
    return valid() ? PartialTensorShape::FromAbi(*OF_OutputShape(handle_)) : PartialTensorShape();
  }

  // Two Outputs are equal if they refer to the same output of the same node.
  friend bool operator==(Output a, Output b) { return a.op() == b.op() && a.index() == b.index(); }
  friend bool operator!=(Output a, Output b) { return !(a == b); }

 private:
  OF_Output handle_ = {};
};

inline Output Operation::input(int index) const {
  return Output(OF_OperationInput(handle_, index));
}
inline Output Operation::output(int index) const { return Output({handle_, index}); }

inline Output Operation::output(std::string_view argument) const {
  const OutputList list = outputs(argument);
  return list.size() == 1 ? list[0] : Output();
}

inline OutputList Operation::outputs(std::string_view argument) const {
  OutputList list;
  int begin = 0, end = 0;
  if (!valid() || !info().OutputRange(argument, &begin, &end).ok()) return list;
  for (int i = begin; i < end; ++i) list.push_back(output(i));
  return list;
}

// The tensors of a SavedModel's signature: its `inputs` and its `outputs`, each by name.
struct GraphSignature {
  std::map<std::string, Output> inputs;
  std::map<std::string, Output> outputs;
};

// A handle on a graph. Copies refer to the same graph. Add nodes through a Scope. Safe to use from
// many threads.
class Graph {
 public:
  // Makes an empty graph. Throws an Error if there is no memory.
  Graph() {
    OF_Graph* made = nullptr;
    detail::ThrowIfFailed(OF_NewGraph(&made));
    handle_.reset(made, OF_DeleteGraph);
  }
  // Takes ownership of a graph that the C API made.
  explicit Graph(OF_Graph* adopted) : handle_(adopted, OF_DeleteGraph) {}

  // Returns the graph for the C API. This object and its copies go on owning it.
  OF_Graph* handle() const { return handle_.get(); }

  // Returns the number of nodes that have been added so far.
  int64_t num_operations() const { return OF_GraphNumOperations(handle()); }
  // Returns a node by the order in which it was added. Past the last, the result is not valid().
  Operation operation(int64_t index) const { return Operation(OF_GraphOperation(handle(), index)); }

  // Finds the node with this name. If there is none, the error suggests similar names.
  Status Find(std::string_view name, Operation* operation) const {
    const OF_Operation* found = nullptr;
    OF_Status* failure = OF_GraphFindOperation(handle(), detail::ToAbi(name), &found);
    *operation = Operation(found);
    return Status::Adopt(failure);
  }
  // Finds a tensor by a name such as "node:1", or "node" for the node's first output.
  Status Find(std::string_view name, Output* output) const {
    OF_Output found = {};
    OF_Status* failure = OF_GraphFindOutput(handle(), detail::ToAbi(name), &found);
    *output = Output(found);
    return Status::Adopt(failure);
  }

  // Returns the signature that the graph was loaded with. It is empty unless the graph came from a
  // SavedModel.
  GraphSignature signature() const {
    return {Named(OF_GraphSignatureInput), Named(OF_GraphSignatureOutput)};
  }

 private:
  std::map<std::string, Output> Named(decltype(&OF_GraphSignatureInput) tensor_at) const {
    std::map<std::string, Output> named;
    for (int32_t i = 0;; ++i) {
      OF_String name = {};
      const Output tensor(tensor_at(handle(), i, &name));
      if (!tensor.valid()) return named;
      named.emplace(detail::View(name), tensor);
    }
  }

  std::shared_ptr<OF_Graph> handle_;
};

}  // namespace opforge

#endif  // OPFORGE_CC_GRAPH_H_
