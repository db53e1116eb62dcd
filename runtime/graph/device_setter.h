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

// As OF_SetDeviceSetter. Until it is set, it changes nothing.
class DeviceSetter {
 public:
  Status Set(int ps_tasks, std::string_view ps_job, std::string_view worker_job);

  // For a node that is about to be added, and has asked for `wanted`. If that takes a task's turn,
  // call NextTurn once the node is in the graph.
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
