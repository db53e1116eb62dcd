// The names by which the nodes of a GraphFile refer to each other.

#ifndef OPFORGE_RUNTIME_FILES_NODE_NAMES_H_
#define OPFORGE_RUNTIME_FILES_NODE_NAMES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "framework/host/text/strings.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

inline bool IsControl(std::string_view input) { return StartsWith(input, "^"); }

// Returns the node that "node", "node:1" or "^node" names.
inline std::string_view NodeOf(std::string_view input) {
  return IsControl(input) ? input.substr(1) : input.substr(0, input.find(':'));
}

// Returns the output index in "node" or "node:1", or SIZE_MAX if the index is not a number.
inline size_t OutputOf(std::string_view input) {
  const size_t colon = input.find(':');
  size_t index = 0;
  return colon == input.npos || ParseNumber(input.substr(colon + 1), &index) ? index : SIZE_MAX;
}

// Returns the inputs that are tensors, in their order.
inline std::vector<std::string_view> DataInputs(const GraphFile::Node& node) {
  std::vector<std::string_view> inputs;
  for (const std::string& input : node.inputs) {
    if (!IsControl(input)) inputs.emplace_back(input);
  }
  return inputs;
}

// Hands out names for nodes that are added to a file.
class FreshNames {
 public:
  explicit FreshNames(const std::vector<GraphFile::Node>& nodes) {
    for (const GraphFile::Node& node : nodes) suffixes_.emplace(node.name, 0);
  }

  // Returns `wanted`, with a suffix such as "_1" if that is taken.
  std::string Take(const std::string& wanted) {
    const auto [entry, is_new] = suffixes_.emplace(wanted, 0);
    if (is_new) return wanted;
    for (int64_t& suffix = entry->second;;) {
      std::string name = StrCat(wanted, "_", ++suffix);
      if (suffixes_.emplace(name, 0).second) return name;
    }
  }

 private:
  std::unordered_map<std::string, int64_t> suffixes_;  // The last suffix given to each name.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_NODE_NAMES_H_
