// GraphFile: what a graph's file says, before any op is looked up. It stands between the bytes,
// which are protobuf/'s business, and a Graph, so that nothing else needs protobuf.

#ifndef OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_
#define OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/base/status.h"

namespace opforge::runtime {

struct GraphFile {
  static constexpr size_t kMaxBytes = INT32_MAX;  // Protobuf's own limit.
  static constexpr size_t kMaxNodes = size_t{1} << 22;
  // These two bound what a small file can ask for: the output tensors of all its nodes, and the
  // bytes of the elements that its constants get by repeating their last value.
  static constexpr int64_t kMaxOutputs = int64_t{1} << 22;
  static constexpr int64_t kMaxRepeatedBytes = int64_t{1} << 28;

  struct Node {
    std::string name;
    std::string op;
    std::string device;
    std::vector<std::string> inputs;  // "node", "node:1", or "^node" for a control input.
    AttrList attrs;
    // Names an attr that was left out because OpForge has no such kind of value. It waits here, as
    // the likelier cause is that the node's op is missing too.
    Status unsupported;
  };

  std::vector<Node> nodes;
  std::optional<int32_t> producer;  // TensorFlow's version number for the meaning of a GraphDef.
};

inline Status CheckNodeCount(size_t count) {
  if (count <= GraphFile::kMaxNodes) return OkStatus();
  return errors::ResourceExhausted("it has over ", GraphFile::kMaxNodes, " nodes");
}

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_
