#include "runtime/files/saved_model/restore_keys.h"

#include <string_view>
#include <unordered_map>
#include <vector>

#include "opforge/base/text_tensor.h"
#include "runtime/files/node_names.h"

namespace opforge::runtime {

std::map<std::string, RestoreKey, std::less<>> FindRestoreKeys(const FileNodes& restore) {
  // A RestoreV2 takes the checkpoint's path, then a key and a slice for each of its outputs.
  struct Lists {
    Span<OF_String> keys;
    Span<OF_String> slices;
  };
  std::unordered_map<std::string_view, Span<OF_String>> strings;
  std::unordered_map<std::string_view, Lists> readers;
  std::map<std::string, RestoreKey, std::less<>> found;
  for (const GraphFile::Node& node : restore) {
    const std::vector<std::string_view> inputs = DataInputs(node);
    if (node.op == "Const") {
      const Span<Tensor> value = FindAttr(node.attrs, "value").tensors();
      if (!value.empty() && value[0].dtype() == DT_STRING)
        strings[node.name] = detail::AbiStrings(value[0]);
    } else if (node.op == "RestoreV2" && inputs.size() == 3) {
      readers[node.name] = {strings[NodeOf(inputs[1])], strings[NodeOf(inputs[2])]};
    } else if ((node.op == "AssignVariableOp" || node.op == "Assign") && inputs.size() == 2) {
      const auto [keys, slices] = readers[NodeOf(inputs[1])];
      const size_t index = OutputOf(inputs[1]);
      if (index >= keys.size() || index >= slices.size()) continue;
      found[std::string(NodeOf(inputs[0]))] = {detail::View(keys[index]), slices[index].size != 0};
    }
  }
  return found;
}

}  // namespace opforge::runtime
