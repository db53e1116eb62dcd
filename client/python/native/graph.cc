// _core.Graph, _core.Node and _core.Output: building graphs and reading them.

#include <algorithm>
#include <vector>

#include "client/python/native/attrs.h"
#include "client/python/native/handles.h"
#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

AttrList ReadAttrsByName(const OF_OpInfo& op, const nb::dict& values) {
  AttrList attrs;
  for (const auto item : values) {
    const std::string_view name = View(TextOf(item.first));
    const OF_AttrInfo* const* end = op.attrs + op.num_attrs;
    const OF_AttrInfo* const* attr =
        std::find_if(op.attrs, end, [&](const OF_AttrInfo* a) { return View(a->name) == name; });
    if (attr == end) Refuse(kWrongType, View(op.name), " has no attr '", name, "'");
    InContext([&] { return StrCat(View(op.name), ": attr '", name, "'"); },
              [&] { attrs.emplace_back(name, ReadAttr(**attr, item.second)); });
  }
  return attrs;
}

NodeHandle Add(const GraphHandle& self, nb::handle op, nb::handle arguments,
               const nb::dict& attr_values, nb::handle scope, nb::handle name, nb::handle device,
               nb::handle control_inputs) {
  const OpHandle found = FindOp(View(TextOf(op)));
  const AttrList read = ReadAttrsByName(*OF_DescribeOp(found.get()), attr_values);
  const std::vector<OF_Attr> attrs = ToAbi(read);
  std::vector<int32_t> sizes;
  std::vector<OF_Output> inputs;
  for (const nb::handle argument : arguments) {
    sizes.push_back(static_cast<int32_t>(nb::len(argument)));
    for (const nb::handle input : argument) inputs.push_back(nb::cast<OutputHandle>(input).output);
  }
  std::vector<const OF_Operation*> controls;
  for (const nb::handle node : control_inputs) {
    controls.push_back(nb::cast<NodeHandle>(node).operation);
  }
  OF_OperationSpec spec = {};
  spec.struct_size = sizeof(spec);
  spec.op = TextOf(op);
  spec.scope = TextOf(scope);
  spec.name = TextOf(name);
  spec.device = TextOf(device);
  spec.num_arguments = static_cast<int32_t>(sizes.size());
  spec.argument_sizes = sizes.data();
  spec.inputs = inputs.data();
  spec.num_attrs = static_cast<int32_t>(attrs.size());
  spec.attrs = attrs.data();
  spec.num_control_inputs = static_cast<int32_t>(controls.size());
  spec.control_inputs = controls.data();
  NodeHandle node = {};
  Check(OF_GraphAddOperation(self.graph.get(), &spec, &node.operation));
  return node;
}

const OF_Node& NodeOf(const NodeHandle& self) { return *OF_OperationNode(self.operation); }

void BindNode(nb::module_& m) {
  nb::class_<NodeHandle>(m, "Node")
      .def_prop_ro(
          "address",
          [](const NodeHandle& self) { return reinterpret_cast<uintptr_t>(self.operation); })
      .def_prop_ro("name", [](const NodeHandle& self) { return ToStr(NodeOf(self).name); })
      .def_prop_ro("op", [](const NodeHandle& self) { return ToStr(NodeOf(self).op); })
      .def_prop_ro("device",
                   [](const NodeHandle& self) { return ToStr(OF_OperationDevice(self.operation)); })
      .def_prop_ro("num_outputs", [](const NodeHandle& self) { return NodeOf(self).num_outputs; })
      .def("inputs",
           [](const NodeHandle& self) {
             nb::list inputs;
             for (int32_t i = 0; i < NodeOf(self).num_inputs; ++i) {
               inputs.append(OutputHandle{OF_OperationInput(self.operation, i)});
             }
             return inputs;
           })
      .def("control_inputs",
           [](const NodeHandle& self) {
             nb::list inputs;
             for (int32_t i = 0; const auto* input = OF_OperationControlInput(self.operation, i);
                  ++i) {
               inputs.append(NodeHandle{input});
             }
             return inputs;
           })
      .def("attr", [](const NodeHandle& self, nb::handle name) {
        const OF_AttrValue* value = nullptr;
        Check(NodeOf(self).host->find_attr(&NodeOf(self), TextOf(name), 0, 0, &value));
        return FromAttr(*value);
      });

  nb::class_<OutputHandle>(m, "Output")
      .def("__init__",
           [](OutputHandle* self, const NodeHandle& node, int64_t index) {
             detail::CheckIndex("output", index, NodeOf(node).num_outputs);
             new (self) OutputHandle{{node.operation, index}};
           })
      .def_prop_ro("_node",
                   [](const OutputHandle& self) { return NodeHandle{self.output.operation}; })
      .def_prop_ro(
          "value_index", [](const OutputHandle& self) { return self.output.index; },
          "Which of its node's outputs it is.")
      .def_prop_ro(
          "dtype", [](const OutputHandle& self) { return ToDtype(self.dtype()); },
          "The type of the elements. Strings have NumPy's type `object`.")
      .def_prop_ro(
          "shape", [](const OutputHandle& self) { return FromShape(*OF_OutputShape(self.output)); },
          "A tuple with None for each unknown size, or None if the rank is unknown.");
}

}  // namespace

OPFORGE_BINDING(Graph, m) {
  BindNode(m);
  nb::class_<GraphHandle>(m, "Graph")
      .def("__init__",
           [](GraphHandle* self) {
             OF_Graph* graph = nullptr;
             Check(OF_NewGraph(&graph));
             new (self) GraphHandle{Owned<OF_Graph, OF_DeleteGraph>(graph)};
           })
      .def("add", Add)
      .def("new_scope",
           [](const GraphHandle& self, nb::handle parent, nb::handle name) {
             OF_String scope = {};
             Check(OF_GraphNewScope(self.graph.get(), TextOf(parent), TextOf(name), &scope));
             return ToStr(scope);
           })
      .def("find_node",
           [](const GraphHandle& self, nb::handle name) {
             NodeHandle node = {};
             Check(OF_GraphFindOperation(self.graph.get(), TextOf(name), &node.operation));
             return node;
           })
      .def("find_output",
           [](const GraphHandle& self, nb::handle name) {
             OutputHandle output = {};
             Check(OF_GraphFindOutput(self.graph.get(), TextOf(name), &output.output));
             return output;
           })
      .def("nodes", [](const GraphHandle& self) {
        nb::list nodes;
        for (int64_t i = 0; const auto* node = OF_GraphOperation(self.graph.get(), i); ++i) {
          nodes.append(NodeHandle{node});
        }
        return nodes;
      });
}

}  // namespace opforge::python
