// Placer: choosing the device for each node.
//
// A node goes to the device that it asks for, together with all nodes that share a variable or a
// resource with it. If several devices remain, an accelerator that has a kernel for the node is
// preferred to the CPU. Ties are broken to avoid transfers: a node goes beside its inputs, or else
// beside its readers.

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

  // Places all of `needed` permanently, or fails and places none. The rest of the graph is
  // considered too, so that a variable suits its users in later runs, but it never causes a
  // failure.
  Status Place(Span<const Node*> needed);

  // The node must have been placed.
  const Device& DeviceOf(const Node* node) const { return *decisions_[node->id].device; }

  // Returns the device and the reason for each node that has been placed.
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
