// Graph, and the handles on its nodes and their tensors.

#ifndef OPFORGE_CC_GRAPH_H_
#define OPFORGE_CC_GRAPH_H_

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
using OutputList = std::vector<Output>;

// A node, good for as long as its graph lives. What a failed step of building gives is not valid(),
// and has no name and no outputs.
class Operation {
 public:
  Operation() = default;
  explicit Operation(const OF_Operation* handle) : handle_(handle) {}

  bool valid() const { return handle_ != nullptr; }
  const OF_Operation* handle() const { return handle_; }

  std::string name() const { return valid() ? info().name() : ""; }
  std::string type() const { return valid() ? info().type_string() : ""; }
  std::string device() const { return std::string(detail::View(OF_OperationDevice(handle_))); }
  int num_inputs() const { return valid() ? info().num_inputs() : 0; }
  int num_outputs() const { return valid() ? info().num_outputs() : 0; }

  // By the index of the tensor: a list argument takes one for each element.
  inline Output input(int index) const;
  inline Output output(int index) const;
  // By the name of the argument.
  inline Output output(std::string_view argument) const;
  inline OutputList outputs(std::string_view argument) const;

  template <typename T>
  Status GetAttr(std::string_view name, T* value) const {
    return valid() ? info().GetAttr(name, value)
                   : Status(error::INVALID_ARGUMENT, "the node is not valid");
  }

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
  explicit Output(OF_Output handle) : handle_(handle) {}

  bool valid() const { return OF_OutputShape(handle_) != nullptr; }
  OF_Output handle() const { return handle_; }

  Operation op() const { return Operation(handle_.operation); }
  int index() const { return static_cast<int>(handle_.index); }
  std::string name() const { return StrCat(op().name(), ":", index()); }
  DataType type() const { return valid() ? op().info().output_type(index()) : DT_INVALID; }
  // As far as it is known before a run.
  PartialTensorShape shape() const {
    return valid() ? PartialTensorShape::FromAbi(*OF_OutputShape(handle_)) : PartialTensorShape();
  }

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

// Copies are handles on the same graph. Add nodes through a Scope. Safe to use from many threads.
class Graph {
 public:
  // Throws an Error if there is no memory.
  Graph() {
    OF_Graph* made = nullptr;
    detail::ThrowIfFailed(OF_NewGraph(&made));
    handle_.reset(made, OF_DeleteGraph);
  }
  explicit Graph(OF_Graph* adopted) : handle_(adopted, OF_DeleteGraph) {}

  OF_Graph* handle() const { return handle_.get(); }

  // In the order in which they were added.
  int64_t num_operations() const { return OF_GraphNumOperations(handle()); }
  Operation operation(int64_t index) const { return Operation(OF_GraphOperation(handle(), index)); }

  Status Find(std::string_view name, Operation* operation) const {
    const OF_Operation* found = nullptr;
    OF_Status* failure = OF_GraphFindOperation(handle(), detail::ToAbi(name), &found);
    *operation = Operation(found);
    return Status::Adopt(failure);
  }
  // Takes "node:1", or "node" for its first output.
  Status Find(std::string_view name, Output* output) const {
    OF_Output found = {};
    OF_Status* failure = OF_GraphFindOutput(handle(), detail::ToAbi(name), &found);
    *output = Output(found);
    return Status::Adopt(failure);
  }

 private:
  std::shared_ptr<OF_Graph> handle_;
};

}  // namespace opforge

#endif  // OPFORGE_CC_GRAPH_H_
