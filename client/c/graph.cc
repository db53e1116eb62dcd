#include "client/c/handles.h"
#include "framework/host/tensors.h"

using namespace opforge;
using namespace opforge::c_api;

OF_Status* OF_NewGraph(OF_Graph** graph) {
  return Guard([&] {
    Required(graph, "graph") = nullptr;
    *graph = new OF_Graph{std::make_shared<runtime::Graph>(&Process::Get().registry)};
    return OkStatus();
  });
}

void OF_DeleteGraph(OF_Graph* graph) { delete graph; }

OF_Status* OF_GraphAddOperation(OF_Graph* graph, const OF_OperationSpec* spec,
                                const OF_Operation** operation) {
  return Guard([&] {
    Required(operation, "operation") = nullptr;
    runtime::Graph& target = *Required(graph, "graph").graph;
    const OF_OperationSpec given = Whole(&Required(spec, "spec"));
    runtime::NodeSpec read;
    OPFORGE_RETURN_IF_ERROR(target.registry().snapshot()->Find(View(given.op), &read.op));
    read.scope = View(given.scope);
    read.name = View(given.name);
    read.exact_name = given.exact_name != 0;
    read.device = View(given.device);
    const int64_t count =
        ReadArgumentSizes(given.argument_sizes, given.num_arguments, &read.argument_sizes);
    for (OF_Output input : Array(given.inputs, count, "inputs"))
      read.inputs.push_back(FromC(input));
    for (const OF_Operation* control :
         Array(given.control_inputs, given.num_control_inputs, "control_inputs")) {
      read.control_inputs.push_back(FromC(control));
    }
    const Status status = host::ImportAttrs(given.attrs, given.num_attrs, &read.attrs);
    if (!status.ok()) return errors::InContext(status, View(given.op));

    const runtime::Node* node = nullptr;
    OPFORGE_RETURN_IF_ERROR(target.AddNode(std::move(read), &node));
    *operation = ToC(node);
    return OkStatus();
  });
}

OF_Status* OF_GraphNewScope(OF_Graph* graph, OF_String parent, OF_String name, OF_String* scope) {
  return Guard([&] {
    std::string_view reserved;
    OPFORGE_RETURN_IF_ERROR(
        Required(graph, "graph").graph->NewScope(View(parent), View(name), &reserved));
    Required(scope, "scope") = ToAbi(reserved);
    return OkStatus();
  });
}

OF_Status* OF_GraphFindOperation(const OF_Graph* graph, OF_String name,
                                 const OF_Operation** operation) {
  return Guard([&] {
    const runtime::Node* node = nullptr;
    OPFORGE_RETURN_IF_ERROR(Required(graph, "graph").graph->FindNode(View(name), &node));
    Required(operation, "operation") = ToC(node);
    return OkStatus();
  });
}

OF_Status* OF_GraphFindOutput(const OF_Graph* graph, OF_String name, OF_Output* output) {
  return Guard([&] {
    runtime::Output found;
    OPFORGE_RETURN_IF_ERROR(Required(graph, "graph").graph->FindOutput(View(name), &found));
    Required(output, "output") = ToC(found);
    return OkStatus();
  });
}

int64_t OF_GraphNumOperations(const OF_Graph* graph) {
  return graph == nullptr ? 0 : graph->graph->num_nodes();
}

const OF_Operation* OF_GraphOperation(const OF_Graph* graph, int64_t index) {
  return graph == nullptr ? nullptr : ToC(graph->graph->node(index));
}

const OF_Node* OF_OperationNode(const OF_Operation* operation) {
  return operation == nullptr ? nullptr : FromC(operation)->op.get();
}

OF_String OF_OperationDevice(const OF_Operation* operation) {
  return operation == nullptr ? ToAbi("") : ToAbi(FromC(operation)->device);
}

OF_Output OF_OperationInput(const OF_Operation* operation, int32_t index) {
  if (operation == nullptr || static_cast<size_t>(index) >= FromC(operation)->inputs.size())
    return {};
  return ToC(FromC(operation)->inputs[index]);
}

const OF_Operation* OF_OperationControlInput(const OF_Operation* operation, int32_t index) {
  if (operation == nullptr || static_cast<size_t>(index) >= FromC(operation)->control_inputs.size())
    return nullptr;
  return ToC(FromC(operation)->control_inputs[index]);
}

const OF_Shape* OF_OutputShape(OF_Output output) {
  const runtime::Node* node = FromC(output.operation);
  if (node == nullptr || static_cast<size_t>(output.index) >= node->output_shapes.size())
    return nullptr;
  return &node->output_shapes[output.index].abi();
}
