#include "runtime/files/inline_calls.h"

#include <algorithm>
#include <string>
#include <utility>

#include "framework/host/registry/standard.h"
#include "opforge/base/errors.h"
#include "runtime/files/function_bodies.h"
#include "runtime/files/node_names.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

using FileNode = GraphFile::Node;

Status CheckCost(const std::vector<FileNode>& nodes,
                 const std::vector<const FunctionBody*>& callees) {
  auto count = static_cast<double>(nodes.size());
  double bytes = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (callees[i] == nullptr) continue;
    const FunctionBody::Cost& cost = callees[i]->cost;
    size_t longest = std::max(nodes[i].name.size() + cost.longest_name, nodes[i].device.size());
    for (const std::string& input : nodes[i].inputs) longest = std::max(longest, input.size());
    count += cost.nodes;
    bytes += cost.names * static_cast<double>(sizeof(std::string) + longest) + cost.other_bytes;
  }
  if (count <= GraphFile::kMaxNodes && bytes <= kMaxInlinedBytes) return OkStatus();
  return errors::ResourceExhausted("with its function calls inlined, it would have over ",
                                   GraphFile::kMaxNodes, " nodes or take over ",
                                   kMaxInlinedBytes >> 30, " GiB");
}

class Inliner {
 public:
  Inliner(const std::vector<FileNode>& originals, const host::Snapshot& ops,
          std::vector<FileNode>* out)
      : ops_(ops), names_(originals), out_(*out) {}

  std::string NameEffects(const std::string& call) { return names_.Take(call + "/effects"); }

  // Adds a copy of the body, then the node `effects`, which waits for the side effects alone, and
  // then the node that stands for the call.
  void Expand(const FileNode& call, const FunctionBody& body, const std::string& effects) {
    Copy copy;
    FileNode start = {"", "NoOp", call.device, {}, {}, {}};
    for (const std::string& input : call.inputs) {
      if (IsControl(input)) {
        start.inputs.push_back(input);
      } else {
        copy.tensors.push_back(input);
        copy.controls.emplace_back(NodeOf(input));
      }
    }
    copy.num_arguments = copy.tensors.size();
    for (size_t i = 0; i < body.callees.size(); ++i) {
      const std::string& name = copy.tensors.emplace_back(
          names_.Take(StrCat(call.name, "/", body.function->nodes[i].name)));
      copy.controls.push_back(body.callees[i] == nullptr ? name : NameEffects(name));
    }
    std::vector<std::string> waits;
    if (!start.inputs.empty()) {
      start.name = names_.Take(call.name + "/start");
      waits.push_back("^" + start.name);
      out_.push_back(std::move(start));
    }

    for (size_t i = 0; i < body.callees.size(); ++i) AddNode(call, body, i, copy, waits);
    for (const FunctionBody::Edge& edge : body.effects) waits.push_back(copy.NameOf(edge));
    out_.push_back({effects, "NoOp", call.device, std::move(waits), {}, {}});
    const size_t count = body.results.size();
    const char* op = count == 0 ? "NoOp" : count == 1 ? "Identity" : "IdentityN";
    FileNode end = {call.name, op, call.device, {}, {}, {}};
    for (const FunctionBody::Edge& edge : body.results) end.inputs.push_back(copy.NameOf(edge));
    end.inputs.push_back("^" + effects);
    // The node must be the standard op even if a plugin has taken the name.
    if (ops_.ops.count(host::AliasOf(end.op)) != 0)
      end.attrs.emplace_back(kLibraryNote, host::kStandardPath);
    out_.push_back(std::move(end));
  }

 private:
  // What the sources of a body are called in one copy of it.
  struct Copy {
    std::string NameOf(const FunctionBody::Edge& edge) const {
      if (edge.is_control) return "^" + controls[edge.source];
      return edge.output == 0 ? tensors[edge.source]
                              : StrCat(tensors[edge.source], ":", edge.output);
    }

    std::vector<std::string> tensors;
    std::vector<std::string> controls;
    size_t num_arguments = 0;
  };

  void AddNode(const FileNode& call, const FunctionBody& body, size_t index, const Copy& copy,
               const std::vector<std::string>& waits) {
    FileNode node = body.function->nodes[index];
    const size_t source = copy.num_arguments + index;
    node.name = copy.tensors[source];
    if (node.device.empty()) node.device = call.device;
    // This note names other nodes, as they were called in the function.
    const auto is_colocation = [](const auto& attr) { return attr.first == "_class"; };
    node.attrs.erase(std::remove_if(node.attrs.begin(), node.attrs.end(), is_colocation),
                     node.attrs.end());
    node.inputs.clear();
    bool follows_another = false;
    for (const FunctionBody::Edge& edge : body.inputs[index]) {
      node.inputs.push_back(copy.NameOf(edge));
      follows_another |= edge.source >= copy.num_arguments;
    }
    // A node that follows another waits through that one. In a call, not every node would.
    if (!follows_another || body.callees[index] != nullptr)
      node.inputs.insert(node.inputs.end(), waits.begin(), waits.end());
    if (body.callees[index] == nullptr) {
      out_.push_back(std::move(node));
    } else {
      Expand(node, *body.callees[index], copy.controls[source]);
    }
  }

  const host::Snapshot& ops_;
  FreshNames names_;
  std::vector<FileNode>& out_;
};

}  // namespace

Status InlineCalls(const GraphFile& file, const host::Snapshot& ops, std::vector<FileNode>* nodes) {
  FunctionBodies bodies(&file, &ops);
  std::vector<const FunctionBody*> callees;
  for (const FileNode& node : *nodes)
    OPFORGE_RETURN_IF_ERROR(bodies.FindCallee(node, &callees.emplace_back()));
  if (std::all_of(callees.begin(), callees.end(), [](auto* body) { return body == nullptr; }))
    return OkStatus();
  OPFORGE_RETURN_IF_ERROR(CheckCost(*nodes, callees));

  std::vector<FileNode> inlined;
  Inliner inliner(*nodes, ops, &inlined);
  for (size_t i = 0; i < nodes->size(); ++i) {
    FileNode& node = (*nodes)[i];
    if (callees[i] == nullptr) {
      inlined.push_back(std::move(node));
    } else {
      inliner.Expand(node, *callees[i], inliner.NameEffects(node.name));
    }
  }
  *nodes = std::move(inlined);
  return OkStatus();
}

}  // namespace opforge::runtime
