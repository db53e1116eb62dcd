// The part of NodeDef that kernels use to learn their own name and attrs. It is not a protobuf
// message.

#ifndef OPFORGE_COMPAT_NODE_DEF_H_
#define OPFORGE_COMPAT_NODE_DEF_H_

#include <string>
#include <string_view>

#include "opforge/compat/status.h"
#include "opforge/sdk/node_info.h"

namespace tensorflow {

class NodeDef : public opforge::NodeInfo {
 public:
  static const NodeDef& Of(const NodeInfo& node) { return static_cast<const NodeDef&>(node); }

  std::string op() const { return type_string(); }
  std::string DebugString() const { return name() + " = " + op(); }
};

using AttrSlice = NodeDef;

template <typename T>
Status GetNodeAttr(const NodeDef& node, std::string_view name, T* value) {
  return node.GetAttr(name, value);
}
template <typename T>
bool TryGetNodeAttr(const NodeDef& node, std::string_view name, T* value) {
  return node.GetAttr(name, value).ok();
}
inline bool HasNodeAttr(const NodeDef& node, std::string_view name) { return node.HasAttr(name); }

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_NODE_DEF_H_
