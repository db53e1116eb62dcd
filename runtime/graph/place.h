// Placer: choosing the device for each node.
//
// A node goes where it asks to, together with all that share a variable or a resource with it. Of
// the devices that this leaves, an accelerator that it has a kernel for comes before the CPU. What
// is still open is settled so as to spare transfers: beside its inputs, or else beside its readers.

#ifndef OPFORGE_RUNTIME_GRAPH_PLACE_H_
#define OPFORGE_RUNTIME_GRAPH_PLACE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "runtime/device/device.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/op_versions.h"

namespace opforge::runtime {

struct Placement {
  const Node* node;
  std::string device;
  std::string reason;
};

class Placer {
 public:
  // With `is_soft`, a request that cannot be met is overlooked, and is no error.
  Placer(const Graph* graph, const Devices* devices, OpVersions* versions, bool is_soft)
      : graph_(*graph), devices_(*devices), versions_(*versions), is_soft_(is_soft) {}

  // Places all of `needed` for good, or none. It weighs the rest of the graph too, so that a
  // variable suits its users in runs that are yet to come, but never fails for that rest.
  Status Place(Span<const Node*> needed);

  // Of a node that has been placed.
  const Device& DeviceOf(const Node* node) const { return *decisions_[node->id].device; }

  // Of all the nodes that have been placed.
  std::vector<Placement> Explain() const;

 private:
  class Draft;

  enum class Why : uint8_t { kOnlyChoice, kShared, kPreferred, kInput, kReader, kFirstChoice };

  struct Decision {
    const Device* device = nullptr;
    uint32_t other = 0;  // The node that `why` speaks of.
    Why why = Why::kOnlyChoice;
  };

  std::string Reason(const Node& node) const;

  const Graph& graph_;
  const Devices& devices_;
  OpVersions& versions_;
  const bool is_soft_;
  std::vector<Decision> decisions_;  // By node id.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_PLACE_H_
