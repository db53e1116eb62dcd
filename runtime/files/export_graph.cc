#include <string>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {

GraphFile::Node ExportNode(const Node& node, const host::Library* built_in) {
  const host::BoundOp& op = *node.op;
  GraphFile::Node saved = {node.name(), op.def().name, node.device, {}, op.notes(), {}};
  for (const Output input : node.inputs)
    saved.inputs.push_back(input.index == 0 ? input.node->name() : input.DebugString());
  for (const Node* control : node.control_inputs) saved.inputs.push_back("^" + control->name());

  std::vector<std::string> defaults;
  for (int i = 0; i < static_cast<int>(op.def().attrs.size()); ++i) {
    const host::AttrDef& attr = op.def().attrs[i];
    saved.attrs.emplace_back(attr.name, op.attr(i));
    if (host::SameAttr(op.attr(i), attr.default_value)) defaults.push_back(attr.name);
  }
  if (!defaults.empty()) saved.attrs.emplace_back(kDefaultsNote, defaults);
  // The folder is left out: it means nothing on another machine, and may be private.
  if (const host::Library* library = op.registered()->definition.library.get(); library != built_in)
    saved.attrs.emplace_back(kLibraryNote, library->path.substr(library->path.rfind('/') + 1));
  return saved;
}

GraphFile ExportGraph(const Graph& graph, const host::Library* built_in) {
  GraphFile file = {{}, kProducer};
  for (int64_t id = 0, count = graph.num_nodes(); id < count; ++id)
    file.nodes.push_back(ExportNode(*graph.node(id), built_in));
  if (!file.nodes.empty()) file.nodes[0].attrs.emplace_back(kFormatNote, kGraphFormat);
  return file;
}

}  // namespace opforge::runtime
