// Cutting a placed run into a graph for each task.

#ifndef OPFORGE_DISTRIBUTED_MASTER_PIECES_H_
#define OPFORGE_DISTRIBUTED_MASTER_PIECES_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "distributed/wire.pb.h"
#include "runtime/files/graph_file.h"
#include "runtime/graph/place.h"
#include "runtime/graph/prune.h"

namespace opforge::distributed {

// Where the tensors of a step go, and where its results come from.
struct Route {
  struct Piece {
    int task = 0;
    std::vector<int> feeds;  // Indices into the run's, in the piece's order.
    std::vector<int> fetches;
  };

  size_t num_feeds = 0;
  size_t num_fetches = 0;
  std::vector<Piece> pieces;
  std::vector<std::pair<int, int>> fed_fetches;  // (fetch, feed), which need no task.
};

struct PieceGraph {
  runtime::GraphFile file;
  wire::RegisterGraph request;
};

struct TaskOfDevice {
  int task;
  const runtime::Device* cpu;  // That task's.
};
using TasksByDevice = std::map<const runtime::Device*, TaskOfDevice>;

// `graphs` gets one for each of the route's pieces. Each keeps the order of the whole, so it cannot
// wait in a circle with the others, even if it runs one node at a time.
void CutIntoPieces(uint32_t plan, const runtime::RunSpec& spec, const runtime::Subgraph& subgraph,
                   const runtime::Placer& placer, const TasksByDevice& tasks, Route* route,
                   std::vector<PieceGraph>* graphs);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_MASTER_PIECES_H_
