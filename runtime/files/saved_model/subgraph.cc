#include "runtime/files/saved_model/subgraph.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/inline_calls.h"
#include "runtime/files/node_names.h"
#include "runtime/files/node_order.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

// The passes copy a name to each node that reads its tensor, so this bounds their memory.
constexpr size_t kMaxNameSize = 4096;

using NodesByName = std::unordered_map<std::string_view, const GraphFile::Node*>;

NodesByName ByName(const FileNodes& nodes) {
  NodesByName by_name(nodes.size());
  for (const GraphFile::Node& node : nodes) by_name.emplace(node.name, &node);
  return by_name;
}

// Returns a flag for each node. An input that names no node is passed over.
std::vector<bool> FindNeeded(const FileNodes& nodes, const std::vector<std::string>& roots) {
  const NodesByName by_name = ByName(nodes);
  std::vector<bool> needed(nodes.size());
  std::vector<std::string_view> waiting(roots.begin(), roots.end());
  while (!waiting.empty()) {
    const auto found = by_name.find(NodeOf(waiting.back()));
    waiting.pop_back();
    if (found == by_name.end() || needed[found->second - nodes.data()]) continue;
    needed[found->second - nodes.data()] = true;
    waiting.insert(waiting.end(), found->second->inputs.begin(), found->second->inputs.end());
  }
  return needed;
}

void KeepNeeded(const std::vector<std::string>& roots, FileNodes* nodes) {
  const std::vector<bool> needed = FindNeeded(*nodes, roots);
  FileNodes kept;
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) kept.push_back(std::move((*nodes)[i]));
  }
  *nodes = std::move(kept);
}

void DropNotes(GraphFile::Node* node) {
  const auto is_note = [](const auto& attr) {
    return StartsWith(attr.first, "_") && attr.first != kGivenNote && attr.first != kLibraryNote;
  };
  node->attrs.erase(std::remove_if(node->attrs.begin(), node->attrs.end(), is_note),
                    node->attrs.end());
}

// An Identity of a variable reads it at one moment, and so is not idle.
bool MayGiveVariable(const GraphFile::Node& node, const host::Snapshot& ops) {
  const auto op = ops.ops.find(node.op);
  if (op == ops.ops.end()) return false;
  const std::vector<host::ArgDef>& outputs = op->second->def().outputs;
  return std::any_of(outputs.begin(), outputs.end(), [](const auto& arg) { return arg.is_ref; });
}

}  // namespace

Status ExtractSubgraph(const GraphFile& file, const std::vector<std::string>& roots,
                       const host::Snapshot& ops, FileNodes* nodes) {
  const NodesByName by_name = ByName(file.nodes);
  for (const std::string& root : roots) {
    if (by_name.count(NodeOf(root)) == 0)
      return errors::InvalidArgument("it names ", Quote(root), ", but its graph has no such node");
  }
  GraphFile part;
  const std::vector<bool> needed = FindNeeded(file.nodes, roots);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) part.nodes.push_back(file.nodes[i]);
  }
  OPFORGE_RETURN_IF_ERROR(InlineCalls(file, ops, &part.nodes));
  KeepNeeded(roots, &part.nodes);
  // A loop of TensorFlow 1 is a cycle. Cutting it lets it be reported with all else that is
  // missing.
  for (GraphFile::Node& node : part.nodes) {
    if (node.op == "Merge" && ops.ops.count(node.op) == 0) node.inputs.clear();
  }

  std::vector<size_t> order;
  OPFORGE_RETURN_IF_ERROR(OrderNodes(part, &order));
  nodes->clear();
  for (const size_t index : order) {
    GraphFile::Node& node = nodes->emplace_back(std::move(part.nodes[index]));
    if (node.name.size() > kMaxNameSize)
      return errors::ResourceExhausted("the name ", Quote(node.name), " has over ", kMaxNameSize,
                                       " bytes");
    node.device.clear();
    DropNotes(&node);
  }
  return OkStatus();
}

void Simplify(const std::vector<std::string>& roots, const host::Snapshot& ops, FileNodes* nodes) {
  // These borrow the names of nodes that have been visited, which no longer change.
  std::unordered_set<std::string_view> idle, variables;
  NodesByName forwarders;
  std::unordered_set<std::string_view> feedable;
  for (const std::string& root : roots) feedable.insert(NodeOf(root));
  for (GraphFile::Node& node : *nodes) {
    const auto waits_for_nothing = [&](const std::string& input) {
      return IsControl(input) && idle.count(NodeOf(input)) != 0;
    };
    node.inputs.erase(std::remove_if(node.inputs.begin(), node.inputs.end(), waits_for_nothing),
                      node.inputs.end());
    bool forwards = node.op == "Identity" || node.op == "IdentityN";
    for (std::string& input : node.inputs) {
      const auto source = IsControl(input) ? forwarders.end() : forwarders.find(NodeOf(input));
      if (source != forwarders.end() && OutputOf(input) < source->second->inputs.size())
        input = source->second->inputs[OutputOf(input)];
      forwards &= !IsControl(input) && variables.count(NodeOf(input)) == 0;
    }
    if (forwards && feedable.count(node.name) == 0) forwarders.emplace(node.name, &node);
    if (node.inputs.empty() && (node.op == "NoOp" || node.op == "Const")) idle.insert(node.name);
    if (MayGiveVariable(node, ops)) variables.insert(node.name);
  }
  KeepNeeded(roots, nodes);
}

}  // namespace opforge::runtime
