// GraphFile: the content of a graph's file, before any op is looked up. The code in protobuf/
// converts it to and from bytes, so that nothing else needs protobuf.

#ifndef OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_
#define OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/errors.h"
#include "opforge/base/status.h"

namespace opforge::runtime {

struct GraphFile {
  static constexpr size_t kMaxBytes = INT32_MAX;  // Protobuf's own limit.
  static constexpr size_t kMaxNodes = size_t{1} << 22;
  // No op has this many attrs. Attrs are looked up by linear search, so the limit keeps an import's
  // time linear in the file's size.
  static constexpr size_t kMaxAttrs = 1024;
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
    // Names an attr that was dropped because OpForge has no such kind of value. The error is
    // deferred, because the node's op is probably missing too, and that is the better error to
    // report.
    Status unsupported;
    // The functions that the node's attrs name: the callee of a call, or the bodies of a loop.
    std::vector<std::string> functions = {};
  };

  // In a function, an input is "argument", "^node", or "node:output:1", where "output" is one of
  // the output arguments of the node's op.
  struct Function {
    struct Result {
      std::string name;
      std::string source;  // This is written as an input is.
    };

    std::vector<std::string> arguments;
    std::vector<Result> results;
    std::vector<Node> nodes;
    std::vector<std::string> effects;  // These nodes must run in every call.
    Status unreadable;                 // A fault in a function matters only if it is called.
  };
  using Functions = std::map<std::string, Function, std::less<>>;

  std::vector<Node> nodes;
  std::optional<int32_t> producer;  // TensorFlow's version number for the meaning of a GraphDef.
  Functions functions = {};
  Status unreadable_functions = {};  // This says why `functions` may lack some of the file's.
};

// The result holds nothing if there is no such attr.
inline AttrValue FindAttr(const AttrList& attrs, std::string_view name) {
  for (const auto& [key, value] : attrs) {
    if (key == name) return value;
  }
  return {};
}

inline Status CheckAttrCount(const GraphFile::Node& node) {
  if (node.attrs.size() <= GraphFile::kMaxAttrs) return OkStatus();
  return errors::ResourceExhausted("it has more than ", GraphFile::kMaxAttrs, " attrs");
}

inline Status CheckNodeCount(size_t count) {
  if (count <= GraphFile::kMaxNodes) return OkStatus();
  return errors::ResourceExhausted("it has over ", GraphFile::kMaxNodes, " nodes");
}

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_GRAPH_FILE_H_
