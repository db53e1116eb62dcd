#include "runtime/files/node_order.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/node_names.h"

namespace opforge::runtime {
namespace {

// A node that is waiting for its inputs, each of which is the next in a path of these.
struct Visit {
  size_t node;
  size_t inputs_seen;
};

Status CycleThrough(size_t node, const std::vector<Visit>& path, const GraphFile& file) {
  constexpr int kMostShown = 10;
  auto visit = std::find_if(path.begin(), path.end(), [&](Visit v) { return v.node == node; });
  std::string names;
  for (int shown = 0; visit != path.end() && shown < kMostShown; ++visit, ++shown)
    StrAppend(&names, Quote(file.nodes[visit->node].name), " needs ");
  return errors::InvalidArgument("it has a cycle: ", names,
                                 visit == path.end() ? "" : "others, which need ",
                                 Quote(file.nodes[node].name));
}

}  // namespace

Status OrderNodes(const GraphFile& file, std::vector<size_t>* order) {
  std::unordered_map<std::string_view, size_t> by_name(file.nodes.size());
  for (const GraphFile::Node& node : file.nodes) {
    if (!by_name.emplace(node.name, by_name.size()).second)
      return errors::InvalidArgument("Duplicate node name in graph: ", Quote(node.name));
  }

  enum State : char { kNew, kOnPath, kPlaced };
  std::vector<State> states(file.nodes.size(), kNew);
  std::vector<Visit> path;
  const auto enter = [&](size_t node) {
    if (states[node] != kNew) return;
    states[node] = kOnPath;
    path.push_back({node, 0});
  };
  for (size_t first = 0; first < file.nodes.size(); ++first) {
    for (enter(first); !path.empty();) {
      Visit& visit = path.back();
      const GraphFile::Node& node = file.nodes[visit.node];
      if (visit.inputs_seen == node.inputs.size()) {
        states[order->emplace_back(visit.node)] = kPlaced;
        path.pop_back();
        continue;
      }
      const std::string& input = node.inputs[visit.inputs_seen++];
      const auto found = by_name.find(NodeOf(input));
      if (found == by_name.end()) {
        return errors::InvalidArgument("node ", Quote(node.name), " has the input ", Quote(input),
                                       ", but the file has no such node");
      }
      if (states[found->second] == kOnPath) return CycleThrough(found->second, path, file);
      enter(found->second);
    }
  }
  return OkStatus();
}

}  // namespace opforge::runtime
