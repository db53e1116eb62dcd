#include "runtime/graph/partition.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace opforge::runtime {
namespace {

// The nodes that have been given each variable as a Ref input so far.
class Changes {
 public:
  void Add(const Node* node) {
    for (int i = 0; i < node->op->num_inputs; ++i) {
      if (!node->op->input_argument(i).is_ref) continue;
      for (const Node* variable : VariablesOf(node->inputs[i].node)) {
        changers_[variable].push_back(node);
        passed_on_[node].push_back(variable);
      }
    }
  }

  // To any variable that a Ref output of this node may stand for.
  std::vector<const Node*> To(const Node* source) {
    std::vector<const Node*> all;
    for (const Node* variable : VariablesOf(source)) {
      const std::vector<const Node*>& changers = changers_[variable];
      all.insert(all.end(), changers.begin(), changers.end());
    }
    return all;
  }

 private:
  using Lists = std::unordered_map<const Node*, std::vector<const Node*>>;

  std::vector<const Node*> VariablesOf(const Node* source) const {
    const auto found = passed_on_.find(source);
    if (found == passed_on_.end()) return {source};
    std::vector<const Node*> variables = found->second;
    std::sort(variables.begin(), variables.end());
    variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
    return variables;
  }

  Lists changers_;
  Lists passed_on_;
};

}  // namespace

Partition::Partition(const Subgraph& subgraph, Span<Output> fetches, const Places& places) {
  Changes changes;
  std::map<std::tuple<const Node*, int64_t, const Device*>, int64_t> latest;
  size_t position = 0;

  const auto cut = [&](Output tensor, const Device* to, const Node* reader, int index) {
    const bool is_control = tensor.index == SendRecv::kControl;
    const bool is_fed = !is_control && subgraph.FeedOf(tensor) >= 0;
    const Device* from = is_control ? places.OfNode(tensor.node)
                         : is_fed   ? places.OfFeeds()
                                    : places.OfOutput(tensor);
    if (from == to) return;
    std::vector<const Node*> after;
    if (!is_control && !is_fed && tensor.is_ref()) after = changes.To(tensor.node);
    int64_t& pair = latest.try_emplace({tensor.node, tensor.index, to}, -1).first->second;
    if (pair < 0 || pairs_[pair].after.size() != after.size()) {
      pair = static_cast<int64_t>(pairs_.size());
      pairs_.push_back({tensor, from, to, position, std::move(after)});
    }
    edges_[{reader, index}] = pair;
  };

  for (const Node* node : subgraph.nodes()) {
    for (int i = 0; i < node->op->num_inputs; ++i) {
      if (node->op->input_argument(i).is_ref) continue;
      cut(node->inputs[i], places.OfInput(node, i), node, i);
    }
    for (int i = 0; i < static_cast<int>(node->control_inputs.size()); ++i) {
      if (subgraph.PositionOf(node->control_inputs[i]) < 0) continue;  // All its outputs are fed.
      cut({node->control_inputs[i], SendRecv::kControl}, places.OfNode(node), node, ~i);
    }
    changes.Add(node);
    ++position;
  }
  for (int i = 0; i < static_cast<int>(fetches.size()); ++i) {
    cut(fetches[i], places.OfFetches(), nullptr, i);
  }
}

int64_t Partition::PairOf(const Node* reader, int index) const {
  const auto found = edges_.find({reader, index});
  return found == edges_.end() ? -1 : found->second;
}

}  // namespace opforge::runtime
