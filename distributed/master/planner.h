// Planner: the master's copy of a client's graph, and the way from a run of it to a piece for each
// task. It does no talking.

#ifndef OPFORGE_DISTRIBUTED_MASTER_PLANNER_H_
#define OPFORGE_DISTRIBUTED_MASTER_PLANNER_H_

#include <cstdint>
#include <vector>

#include "distributed/master/pieces.h"
#include "distributed/task.h"
#include "distributed/transport/link.h"
#include "runtime/graph/place.h"

namespace opforge::distributed {

// For one thread at a time.
class Planner {
 public:
  Planner(const Task& master, bool soft_placement);

  const host::Registry& ops() const { return ops_; }

  // Once for each task, before Plan. Those that come first are preferred. A task that could not be
  // reached has an empty `opened`, and is taken to have a CPU.
  void AddTask(int task, wire::Opened opened);

  // Adds the request's nodes to the graph, then prunes, places, checks plugins, and cuts.
  Status Plan(const Message& request, Route* route, std::vector<PieceGraph>* graphs,
              wire::Prepared* prepared);

 private:
  Status Extend(const Message& request);

  const Task& master_;
  const host::Registry ops_;
  runtime::Graph graph_{&ops_};
  runtime::OpVersions versions_{ops_.snapshot()};
  runtime::Devices devices_;
  runtime::Placer placer_;
  TasksByDevice tasks_;
  std::vector<wire::Opened> opened_;  // By task.
  uint32_t num_plans_ = 0;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_MASTER_PLANNER_H_
