// Colocation: the groups of nodes that must be on one device, as they share a variable or a
// resource.

#ifndef OPFORGE_RUNTIME_GRAPH_COLOCATION_H_
#define OPFORGE_RUNTIME_GRAPH_COLOCATION_H_

#include <unordered_map>
#include <vector>

#include "opforge/base/span.h"
#include "runtime/graph/node.h"

namespace opforge::runtime {

class Colocation {
 public:
  explicit Colocation(Span<const Node*> nodes);

  // Returns the node's group, sorted by id. For a node on its own, the result refers to the
  // argument.
  Span<const Node*> GroupOf(const Node* const& node) const;

 private:
  const Node* Find(const Node* node);

  std::unordered_map<const Node*, const Node*> leaders_;              // Omits nodes that are alone.
  std::unordered_map<const Node*, std::vector<const Node*>> groups_;  // By leader.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_COLOCATION_H_
