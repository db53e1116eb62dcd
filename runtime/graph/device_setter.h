// DeviceSetter: puts a graph's variables on parameter servers as they are added, and its other
// nodes on workers. The choice is written in the nodes, so every client that builds the same graph
// finds each variable in the same task.

#ifndef OPFORGE_RUNTIME_GRAPH_DEVICE_SETTER_H_
#define OPFORGE_RUNTIME_GRAPH_DEVICE_SETTER_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"
#include "runtime/device/device_name.h"
#include "runtime/graph/node.h"

namespace opforge::runtime {

// Implements OF_SetDeviceSetter. It changes no node's device until Set is called.
class DeviceSetter {
 public:
  Status Set(int ps_tasks, std::string_view ps_job, std::string_view worker_job);

  // Returns the device for a node that is about to be added and asks for `wanted`. If `*takes_turn`
  // is set, call NextTurn once the node is in the graph, to move on to the next parameter server.
  DeviceName Choose(const Node& node, DeviceName wanted, bool* takes_turn) const;
  void NextTurn() { next_task_ = (next_task_ + 1) % ps_tasks_; }

 private:
  int ps_tasks_ = 0;
  int next_task_ = 0;
  DeviceName ps_;
  DeviceName worker_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_DEVICE_SETTER_H_
