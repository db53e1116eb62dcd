#include "runtime/graph/place.h"

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "framework/host/kernel.h"
#include "runtime/graph/candidates.h"
#include "runtime/graph/colocation.h"

namespace opforge::runtime {

// Decisions for some nodes, on top of those that stand.
class Placer::Draft {
 public:
  Draft(const Placer& placer, Span<const Node*> nodes)
      : placer_(placer),
        colocation_(nodes),
        candidates_(&placer.devices_, &placer.versions_, placer.is_soft_),
        decisions_(placer.decisions_) {
    std::vector<const Node*> open;
    for (const Node* node : nodes) {
      if (!TryToDecide(node, /*is_last_try=*/false)) open.push_back(node);
    }
    if (!open.empty()) FindReaders(nodes);
    for (const Node* node : open) TryToDecide(node, /*is_last_try=*/true);
  }

  Status RefusalOf(const Node* node) const { return candidates_.RefusalOf(node); }
  const Decision& decision(const Node* node) const { return decisions_[node->id]; }

 private:
  // Decides for the node's whole group. Returns false if that is better left for later.
  bool TryToDecide(const Node* node, bool is_last_try) {
    if (decision(node).device != nullptr) return true;
    const Span<const Node*> group = colocation_.GroupOf(node);
    const auto is_decided = [&](const Node* member) { return decision(member).device != nullptr; };
    if (!is_last_try && group.size() > 1 && !seen_.insert(group[0]).second) return false;
    const auto* pinned = std::find_if(group.begin(), group.end(), is_decided);
    candidates_.Find(group, pinned == group.end() ? nullptr : decision(*pinned).device);
    const std::vector<const Device*>& list = candidates_.list();
    if (list.empty()) return true;

    Decision made = {list[0], 0, Why::kOnlyChoice};
    if (list.size() > 1 && !FollowAnInput(node, &made)) {
      if (candidates_.is_indifferent() && !is_last_try) return false;
      if (!is_last_try || !FollowAReader(group, &made)) made.why = Why::kFirstChoice;
    }
    if (candidates_.prefers_accelerator()) made.why = Why::kPreferred;
    for (const Node* member : group) {
      if (is_decided(member)) continue;
      decisions_[member->id] = made;
      if (group.size() == 1 || (member == group[0] && made.why != Why::kOnlyChoice)) continue;
      decisions_[member->id] = {made.device, group[member == group[0] ? 1 : 0]->id, Why::kShared};
    }
    return true;
  }

  // The candidate that is this device, or else the first in its task; null if there is neither.
  const Device* Near(const Device& device, bool wants_cpu = false) const {
    const Device* near = nullptr;
    for (const Device* candidate : candidates_.list()) {
      if (candidate == &device && !wants_cpu) return candidate;
      if (near == nullptr && candidate->IsInTaskOf(device)) near = candidate;
    }
    return near;
  }

  bool IsInHostMemory(Output tensor, const Device& device) const {
    std::shared_ptr<const host::BoundOp> op;
    placer_.versions_.Find(*tensor.node, &op).IgnoreError();
    const auto* kernel = host::FindKernel(*op, device.name().type);
    const host::ArgDef& argument = op->output_argument(static_cast<int>(tensor.index));
    return kernel != nullptr && host::IsInHostMemory(*kernel->def, argument, tensor.dtype());
  }

  // The first input that is on one of the candidates counts for more than one that is only near.
  bool FollowAnInput(const Node* node, Decision* made) const {
    bool is_found = false;
    for (Output input : node->inputs) {
      const Device* device = decision(input.node).device;
      if (device == nullptr) continue;
      const bool wants_cpu = candidates_.is_indifferent() && IsInHostMemory(input, *device);
      const Device* near = Near(*device, wants_cpu);
      if (near != nullptr && (near == device || !is_found)) {
        *made = {near, input.node->id, Why::kInput};
        is_found = true;
      }
      // A node for any device works on its first input, and only consults the others.
      if (near == device || candidates_.is_indifferent()) break;
    }
    return is_found && (!candidates_.is_indifferent() || made->other == node->inputs[0].node->id);
  }

  bool FollowAReader(Span<const Node*> group, Decision* made) const {
    for (const Node* member : group) {
      const Node* reader = readers_[member->id];
      const Device* near = reader == nullptr ? nullptr : Near(*decision(reader).device);
      if (near == nullptr) continue;
      *made = {near, reader->id, Why::kReader};
      return true;
    }
    return false;
  }

  // For each node, the first that has a device and reads it, if need be through some that have
  // none.
  void FindReaders(Span<const Node*> nodes) {
    readers_.resize(decisions_.size());
    for (size_t i = nodes.size(); i-- > 0;) {
      const Node* reader = decision(nodes[i]).device != nullptr ? nodes[i] : readers_[nodes[i]->id];
      if (reader == nullptr) continue;
      for (Output input : nodes[i]->inputs) readers_[input.node->id] = reader;
    }
  }

  const Placer& placer_;
  const Colocation colocation_;
  Candidates candidates_;
  std::vector<Decision> decisions_;
  std::vector<const Node*> readers_;
  std::unordered_set<const Node*> seen_;  // The first members of the groups that were tried.
};

Status Placer::Place(Span<const Node*> needed) {
  decisions_.resize(graph_.num_nodes());
  const auto is_placed = [&](const Node* node) { return decisions_[node->id].device != nullptr; };
  if (std::all_of(needed.begin(), needed.end(), is_placed)) return OkStatus();

  std::vector<const Node*> all;
  for (size_t id = 0; devices_.all.size() > 1 && id < decisions_.size(); ++id) {
    all.push_back(graph_.node(static_cast<int64_t>(id)));
  }
  const Draft draft(*this, all.empty() ? needed : all);
  for (const Node* node : needed) {
    if (!is_placed(node)) OPFORGE_RETURN_IF_ERROR(draft.RefusalOf(node));
  }
  for (const Node* node : needed) decisions_[node->id] = draft.decision(node);
  return OkStatus();
}

std::vector<Placement> Placer::Explain() const {
  std::vector<Placement> placements;
  for (size_t id = 0; id < decisions_.size(); ++id) {
    if (decisions_[id].device == nullptr) continue;
    const Node* node = graph_.node(static_cast<int64_t>(id));
    placements.push_back({node, DeviceOf(node).full_name(), Reason(*node)});
  }
  return placements;
}

std::string Placer::Reason(const Node& node) const {
  const Decision& decision = decisions_[node.id];
  DeviceName wanted;
  DeviceName::Parse(node.device, &wanted).IgnoreError();
  const bool is_as_asked = wanted.Matches(decision.device->name());
  const auto is_other_match = [&](const Device& device) {
    return &device != decision.device && wanted.Matches(device.name());
  };
  if (!node.device.empty() && is_as_asked &&
      std::none_of(devices_.all.begin(), devices_.all.end(), is_other_match)) {
    return "it asks for it";
  }
  const std::string& other = graph_.node(decision.other)->name();
  const std::string reasons[] = {"it can run on no other",
                                 StrCat("it shares a variable or a resource with '", other, "'"),
                                 "a kernel for an accelerator comes before one for the CPU",
                                 StrCat("it reads '", other, "'"),
                                 StrCat("'", other, "' reads it"),
                                 "it is the first that fits"};
  const std::string& reason = reasons[static_cast<int>(decision.why)];
  return is_as_asked
             ? reason
             : StrCat("soft placement overlooks its request for '", node.device, "'; ", reason);
}

}  // namespace opforge::runtime
