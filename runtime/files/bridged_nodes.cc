#include "runtime/files/bridged_nodes.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "framework/host/registry/standard.h"
#include "framework/host/text/strings.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

// The bridge puts an X before each part of a name that does not start with a capital. After a
// reload, it may put an underscore and a digest at the end.
std::string OwnName(std::string_view bridged, const host::Snapshot& ops) {
  constexpr size_t kShortestDigest = 12;
  bridged.remove_prefix(kBridgeNamespace.size());
  if (ops.ops.count(bridged) != 0) return std::string(bridged);
  std::vector<std::string_view> parts = Split(bridged, ">");
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    if (parts[i].size() > 1 && parts[i][0] == 'X' && !absl::ascii_isupper(parts[i][1]))
      parts[i].remove_prefix(1);
  }
  const std::string name = StrJoin(parts, ">");
  const size_t end = name.find_last_not_of("0123456789abcdef");
  const bool has_digest =
      end != name.npos && name[end] == '_' && name.size() - end > kShortestDigest;
  return has_digest && ops.ops.count(name) == 0 ? name.substr(0, end) : name;
}

// A value that is not all digits stays as it is, for the op to refuse.
void ReadDoubles(AttrValue* value) {
  std::vector<double> numbers;
  for (const OF_String text : value->strings()) {
    if (!ParseNumber(detail::View(text), &numbers.emplace_back())) return;
  }
  if (!numbers.empty()) *value = value->is_list() ? AttrValue(numbers) : AttrValue(numbers[0]);
}

void UnwrapAttrs(const host::OpDef& def, AttrList* attrs) {
  constexpr std::string_view kRenamed = "attr_", kCount = "num_";
  AttrList own;
  std::vector<std::string> given;
  for (auto& [name, value] : *attrs) {
    if (def.FindAttr(name) < 0 && StartsWith(name, kCount)) {
      if (!value.ints().empty() && value.ints()[0] != 0)
        given.push_back(name.substr(kCount.size()));
      continue;
    }
    if (def.FindAttr(name) < 0 && StartsWith(name, kRenamed)) name.erase(0, kRenamed.size());
    if (const int index = def.FindAttr(name); index >= 0 && def.attrs[index].kind == OF_ATTR_DOUBLE)
      ReadDoubles(&value);
    own.emplace_back(std::move(name), std::move(value));
  }
  own.emplace_back(kGivenNote, given);
  *attrs = std::move(own);
}

void UnwrapAll(const host::Snapshot& ops, std::vector<GraphFile::Node>* nodes) {
  for (GraphFile::Node& node : *nodes) {
    // OpForge's own files note the library of an op that was loaded under the prefix "OpForge".
    if (!StartsWith(node.op, kBridgeNamespace) || FindAttr(node.attrs, kLibraryNote).kind() != 0)
      continue;
    // A bridged name may also be the alias of a standard op whose name the plugin has taken.
    const auto same = ops.ops.find(node.op);
    if (same != ops.ops.end() && same->second->renamed == nullptr) continue;
    const auto op = ops.ops.find(OwnName(node.op, ops));
    if (op == ops.ops.end() || host::GivesWay(*op->second)) continue;
    node.op = op->first;
    UnwrapAttrs(op->second->def(), &node.attrs);
  }
}

}  // namespace

void UnwrapBridgedNodes(const host::Snapshot& ops, GraphFile* file) {
  UnwrapAll(ops, &file->nodes);
  for (auto& [name, function] : file->functions) UnwrapAll(ops, &function.nodes);
}

}  // namespace opforge::runtime
