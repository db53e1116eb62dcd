// The C API's objects as classes of opforge._core. A bound function may take and return them.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_HANDLES_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_HANDLES_H_

#include <memory>

#include "client/python/native/binding.h"
#include "opforge/base/data_type.h"

namespace opforge::python {

// _core.Library, which is a Library's `_handle`.
struct LibraryHandle {
  Owned<OF_Library, OF_DeleteLibrary> library;
};

// _core.Graph, which is a Graph's `_handle`.
struct GraphHandle {
  Owned<OF_Graph, OF_DeleteGraph> graph;
};

// _core.Node, which is an Operation's `_handle`. Graph._operation() gives the Operation for a node.
// Neither a NodeHandle nor an OutputHandle keeps its graph alive.
struct NodeHandle {
  const OF_Operation* operation;
};

// _core.Output, the base class of Tensor. Graph._tensor() gives the Tensor for an output.
struct OutputHandle {
  DataType dtype() const {
    return static_cast<DataType>(OF_OperationNode(output.operation)->output_types[output.index]);
  }

  OF_Output output;
};

// _core.Session, which Session._open_handle() gives. It stays open while any copy lives.
struct SessionHandle {
  std::shared_ptr<OF_Session> session;
};

using detail::FindOp;
using detail::OpHandle;

// The tensors [begin, end) of one of a node's arguments.
struct ArgumentRange {
  ArgumentRange(const OF_Node& node, bool is_output, OF_String name) {
    Check(node.host->find_argument(&node, is_output ? 1 : 0, name, &begin, &end));
  }

  int32_t begin = 0;
  int32_t end = 0;
};

inline bool IsList(const OF_ArgInfo& argument) {
  return argument.length_attr >= 0 || argument.type_list_attr >= 0;
}

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_HANDLES_H_
