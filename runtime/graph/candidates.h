// Candidates: the devices that a group of nodes may run on, given their kernels and requests.

#ifndef OPFORGE_RUNTIME_GRAPH_CANDIDATES_H_
#define OPFORGE_RUNTIME_GRAPH_CANDIDATES_H_

#include <unordered_map>
#include <vector>

#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "runtime/device/device.h"
#include "runtime/graph/node.h"
#include "runtime/graph/op_versions.h"

namespace opforge::runtime {

class Candidates {
 public:
  Candidates(const Devices* devices, OpVersions* versions, bool is_soft)
      : devices_(*devices), versions_(*versions), is_soft_(is_soft) {}

  // Finds the devices for a group. `pinned` is the device of any member that is placed already. A
  // member that cannot run with the others is left out, and RefusalOf says why. list() is empty
  // only if every member is left out.
  void Find(Span<const Node*> group, const Device* pinned);

  const std::vector<const Device*>& list() const { return list_; }
  // Whether all the members' kernels run on any device, so that no device suits the group best.
  bool is_indifferent() const { return is_indifferent_; }
  // Whether a choice was made for the sake of kernels written for an accelerator.
  bool prefers_accelerator() const { return prefers_accelerator_; }

  // Returns why a call of Find left the node out, or OK if none did.
  Status RefusalOf(const Node* node) const;

 private:
  std::shared_ptr<const host::BoundOp> OpOf(const Node* node) const;
  // Keeps the devices that satisfy `is_kept`. If none does, returns false and changes nothing.
  template <typename Predicate>
  bool Keep(Predicate is_kept);
  Status KeepThoseWithKernels(const Node* node, const Node* first);
  Status KeepThoseRequested(const Node* node, const Node* first);
  void KeepTheBest(Span<const Node*> group);
  Status Conflict(const Node* node, const Node* first, std::string_view problem) const;

  const Devices& devices_;
  OpVersions& versions_;
  const bool is_soft_;
  std::vector<const Device*> list_;
  bool is_indifferent_ = true;
  bool prefers_accelerator_ = false;
  std::unordered_map<const Node*, Status> refusals_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_CANDIDATES_H_
