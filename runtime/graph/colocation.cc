#include "runtime/graph/colocation.h"

#include <utility>

namespace opforge::runtime {

Colocation::Colocation(Span<const Node*> nodes) {
  for (const Node* node : nodes) {
    for (int i = 0; i < node->op->num_inputs; ++i) {
      if (!node->SharesStateThrough(i)) continue;
      const Node* leader = Find(node->inputs[i].node);
      leaders_[Find(node)] = leader;
    }
  }
  for (const auto& [node, parent] : leaders_) groups_[Find(node)].push_back(node);
  for (auto& [leader, group] : groups_) SortById(&group);
}

// Leaves each node on its way pointing straight at the leader.
const Node* Colocation::Find(const Node* node) {
  const Node* leader = leaders_.try_emplace(node, node).first->second;
  while (leaders_.at(leader) != leader) leader = leaders_.at(leader);
  while (node != leader) node = std::exchange(leaders_.at(node), leader);
  return leader;
}

Span<const Node*> Colocation::GroupOf(const Node* const& node) const {
  const auto found = leaders_.find(node);
  if (found == leaders_.end()) return {&node, 1};
  return groups_.at(found->second);
}

}  // namespace opforge::runtime
