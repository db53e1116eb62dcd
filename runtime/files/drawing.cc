#include "runtime/files/drawing.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

namespace opforge::runtime {
namespace {

constexpr size_t kMaxScopeDepth = 12;  // Deeper scopes stay in their nodes' names.
constexpr std::string_view kDeviceColours[] = {"#ffffff", "#d6e8fa", "#d9f0d3", "#fde3c8",
                                               "#e8dcf2", "#fdf5bf", "#f9d5dd", "#d3f0ee"};

constexpr char kStyle[] = R"(digraph {
graph [fontname="Helvetica", fontsize=11, labeljust=l, style=rounded, color="#9aa0a6",
       ranksep=0.3, nodesep=0.3];
node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#3c4043"];
edge [fontname="Helvetica", fontsize=9, color="#5f6368", fontcolor="#3c4043", arrowsize=0.7];
)";

struct Placed {
  std::vector<std::string_view> scopes;
  std::string_view name;  // Within them.
  const Node* node;
};

Placed SplitName(const Node* node) {
  Placed placed = {{}, node->name(), node};
  for (size_t slash; placed.scopes.size() < kMaxScopeDepth &&
                     (slash = placed.name.find('/')) < placed.name.size() - 1;) {
    placed.scopes.push_back(placed.name.substr(0, slash));
    placed.name.remove_prefix(slash + 1);
  }
  return placed;
}

std::string TypeAndShape(Output output) {
  return StrCat(output.dtype(), output.shape().unknown_rank() ? "" : output.shape().DebugString());
}

// Names of nodes, ops and devices hold no quote and no backslash, so they need no escapes.
class Drawing {
 public:
  explicit Drawing(const Graph& graph) : is_read_(graph.num_nodes()) {
    for (size_t id = 0; id < is_read_.size(); ++id) {
      const Node* node = nodes_.emplace_back(SplitName(graph.node(static_cast<int64_t>(id)))).node;
      for (const Output input : node->inputs) is_read_[input.node->id] = true;
    }
    std::stable_sort(nodes_.begin(), nodes_.end(),
                     [](const Placed& a, const Placed& b) { return a.scopes < b.scopes; });
  }

  std::string Draw() && {
    for (const Placed& placed : nodes_) {
      MoveTo(placed.scopes);
      DrawNode(*placed.node, placed.name);
    }
    MoveTo({});
    for (const Placed& placed : nodes_) DrawInputs(*placed.node);
    return dot_ + "}\n";
  }

 private:
  void MoveTo(const std::vector<std::string_view>& scopes) {
    const size_t common =
        std::mismatch(scopes.begin(), scopes.end(), open_.begin(), open_.end()).first -
        scopes.begin();
    for (size_t i = common; i < open_.size(); ++i) dot_ += "}\n";
    for (size_t i = common; i < scopes.size(); ++i)
      StrAppend(&dot_, "subgraph cluster_", clusters_++, " {\nlabel=\"", scopes[i], "\";\n");
    open_ = scopes;
  }

  void DrawNode(const Node& node, std::string_view name) {
    const std::string& op = node.op->def().name;
    std::string label = name == op ? op : StrCat(name, "\\n", op);
    if (!node.device.empty()) StrAppend(&label, "\\n", node.device);
    // No edge shows what a last node gives.
    if (!is_read_[node.id] && node.op->num_outputs == 1)
      StrAppend(&label, "\\n", TypeAndShape({&node, 0}));
    const size_t device = devices_.emplace(node.device, devices_.size()).first->second;
    StrAppend(&dot_, "n", node.id, " [label=\"", label, "\", tooltip=\"", node.name(),
              "\", fillcolor=\"", kDeviceColours[device % std::size(kDeviceColours)], "\"",
              op == "Placeholder" ? ", shape=ellipse" : "",
              op == "Const" ? ", fontsize=9, height=0.3, color=\"#9aa0a6\"" : "", "];\n");
  }

  void DrawInputs(const Node& node) {
    for (const Output input : node.inputs) {
      StrAppend(&dot_, "n", input.node->id, " -> n", node.id, " [label=\" ",
                input.node->op->num_outputs == 1 ? "" : StrCat(input.index, ": "),
                TypeAndShape(input), "\"];\n");
    }
    for (const Node* control : node.control_inputs)
      StrAppend(&dot_, "n", control->id, " -> n", node.id, " [style=dashed];\n");
  }

  std::vector<bool> is_read_;  // By id.
  std::vector<Placed> nodes_;  // Those of one scope together.
  std::vector<std::string_view> open_;
  std::map<std::string_view, size_t> devices_ = {{"", 0}};
  int64_t clusters_ = 0;
  std::string dot_ = kStyle;
};

}  // namespace

std::string DrawAsDot(const Graph& graph) { return Drawing(graph).Draw(); }

}  // namespace opforge::runtime
