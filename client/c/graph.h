// The C API: building graphs.

#ifndef OPFORGE_C_GRAPH_H_
#define OPFORGE_C_GRAPH_H_

#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// A dataflow graph. Nodes are only ever added, each after its inputs, so a graph has no cycle.
typedef struct OF_Graph OF_Graph;

// A node of a graph. It never changes, and lives as long as the graph.
typedef struct OF_Operation OF_Operation;

// Names the output tensor with this `index` of the node `operation`.
typedef struct OF_Output {
  const OF_Operation* operation;
  int64_t index;
} OF_Output;

// Makes an empty graph. Pass it to OF_DeleteGraph when you are done with it.
OF_EXPORT OF_Status* OF_NewGraph(OF_Graph** graph);
// Deletes the handle. The graph itself lives on while a session uses it.
OF_EXPORT void OF_DeleteGraph(OF_Graph* graph);

// Describes a node for OF_GraphAddOperation.
typedef struct OF_OperationSpec {
  uint32_t struct_size;
  // If set, a name that is taken is an error. If not, it gets a suffix: "x", "x_1", "x_2".
  int32_t exact_name;
  OF_String op;      // The op must be registered under this name.
  OF_String scope;   // A scope from OF_GraphNewScope, or empty. The node is named "scope/name".
  OF_String name;    // Empty for the op's own name.
  OF_String device;  // The node asks for this device, as in "GPU:0". It may be empty.
  int32_t num_arguments;  // The number of input arguments. A list counts as one.
  int32_t num_attrs;
  int32_t num_control_inputs;
  // The number of tensors in each of the op's input arguments; NULL if each has one.
  const int32_t* argument_sizes;
  const OF_Output* inputs;  // The tensors of all the input arguments follow one another here.
  // Attrs that the inputs decide, or that have defaults, may be left out.
  const OF_Attr* attrs;
  const OF_Operation* const* control_inputs;  // Nodes that must have run before this one does.
} OF_OperationSpec;

// Checks the node's attrs, types and shapes, and adds it. A failure leaves the graph as it was.
OF_EXPORT OF_Status* OF_GraphAddOperation(OF_Graph* graph, const OF_OperationSpec* spec,
                                          const OF_Operation** operation);
// Reserves a scope within `parent`, with a suffix if the name is taken: "input", "input_1". The
// text of `scope` lives as long as the graph.
OF_EXPORT OF_Status* OF_GraphNewScope(OF_Graph* graph, OF_String parent, OF_String name,
                                      OF_String* scope);

// Finds the node with this name. If there is none, the error suggests similar names.
OF_EXPORT OF_Status* OF_GraphFindOperation(const OF_Graph* graph, OF_String name,
                                           const OF_Operation** operation);
// Finds a tensor by a name such as "node:1", or "node" for the node's first output.
OF_EXPORT OF_Status* OF_GraphFindOutput(const OF_Graph* graph, OF_String name, OF_Output* output);

// Returns the number of nodes that have been added so far.
OF_EXPORT int64_t OF_GraphNumOperations(const OF_Graph* graph);
// Returns a node by the order in which it was added, or NULL if `index` is out of range.
OF_EXPORT const OF_Operation* OF_GraphOperation(const OF_Graph* graph, int64_t index);

// The results of the functions below live as long as the graph. An index that is out of range gives
// NULL.

// Returns the node's name, op and types, and through `host` its attrs and arguments.
OF_EXPORT const OF_Node* OF_OperationNode(const OF_Operation* operation);
// Returns the device that the node asks for, which may be empty. OF_SessionPlacement tells where
// the node runs.
OF_EXPORT OF_String OF_OperationDevice(const OF_Operation* operation);
// Returns the tensor that the node reads as input `index`. A list has one index for each element.
OF_EXPORT OF_Output OF_OperationInput(const OF_Operation* operation, int32_t index);
// Returns one of the nodes that must run before this one, or NULL after the last.
OF_EXPORT const OF_Operation* OF_OperationControlInput(const OF_Operation* operation,
                                                       int32_t index);
// Returns the tensor's shape, as far as it is known before a run.
OF_EXPORT const OF_Shape* OF_OutputShape(OF_Output output);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_GRAPH_H_
