#include <algorithm>
#include <string>
#include <vector>

#include "framework/host/registry/standard.h"
#include "framework/host/spec/attrs.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

// Cast is an op of level 2 only because it allows float8, so this looks at what the node uses.
int64_t FormatOf(const host::BoundOp& op) {
  const auto is_new_type = [](int32_t dtype) { return detail::LevelOf(dtype) > 1; };
  bool is_new = op.def().is_random ||
                std::any_of(op.input_types, op.output_types + op.num_outputs, is_new_type);
  for (const host::ArgDef& input : op.def().inputs)
    is_new |= input.is_optional || input.is_mutable || input.is_strided;
  for (const auto& [name, value] : op.signature().attrs) {
    is_new |= value.kind() == OF_ATTR_DOUBLE ||
              std::any_of(value.types().begin(), value.types().end(), is_new_type);
    for (const Tensor& tensor : value.tensors()) is_new |= is_new_type(tensor.dtype());
  }
  return is_new ? 2 : 1;
}

void NoteOptionalInputs(const host::BoundOp& op, AttrList* attrs) {
  std::vector<std::string> given;
  bool has_optional = false;
  for (int i = 0; i < static_cast<int>(op.def().inputs.size()); ++i) {
    const host::ArgDef& input = op.def().inputs[i];
    has_optional |= input.is_optional;
    if (input.is_optional && op.input_range(i).size() != 0) given.push_back(input.name);
  }
  if (has_optional) attrs->emplace_back(kGivenNote, given);
}

}  // namespace

GraphFile::Node ExportNode(const Node& node, const host::Library* built_in) {
  const host::BoundOp& op = *node.op;
  GraphFile::Node saved = {node.name(), op.def().name, node.device, {}, op.notes(), {}};
  const bool gives_way = host::GivesWay(*op.registered());
  if (gives_way) saved.op = host::WithoutAlias(op.def().name);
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
  NoteOptionalInputs(op, &saved.attrs);
  // The folder is left out: it means nothing on another machine, and may be private.
  if (const host::Library* library = op.registered()->definition.library.get();
      library != built_in || gives_way)
    saved.attrs.emplace_back(kLibraryNote, library->path.substr(library->path.rfind('/') + 1));
  return saved;
}

GraphFile ExportGraph(const Graph& graph, const host::Library* built_in) {
  GraphFile file = {{}, kProducer};
  int64_t format = 1;
  for (int64_t id = 0, count = graph.num_nodes(); id < count; ++id) {
    file.nodes.push_back(ExportNode(*graph.node(id), built_in));
    format = std::max(format, FormatOf(*graph.node(id)->op));
  }
  if (!file.nodes.empty()) file.nodes[0].attrs.emplace_back(kFormatNote, format);
  return file;
}

}  // namespace opforge::runtime
