// Preparer: rewrites the runs of one session so that inference takes fewer and quicker steps.
//
// The graph never changes. Each run is rewritten for its own feeds and fetches, so any tensor can
// still be fed or fetched.

#ifndef OPFORGE_RUNTIME_SESSION_PREPARE_PREPARER_H_
#define OPFORGE_RUNTIME_SESSION_PREPARE_PREPARER_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "framework/host/call.h"
#include "framework/host/kernel.h"
#include "framework/host/registry/registry.h"
#include "runtime/graph/prune.h"

namespace opforge::runtime {

// What a run is compiled from.
struct Steps {
  Subgraph subgraph;
  std::vector<const host::Kernel*> kernels;  // For each node of the subgraph.
  std::deque<Node> stand_ins;                // The subgraph's nodes that are not in the graph.
};

class Preparer {
 public:
  // Reads OPFORGE_PREPARE. `environment` is for computing constants, and must outlive the object.
  Status Start(std::shared_ptr<const host::Snapshot> ops, const host::CallEnvironment* environment);

  // Rewrites `steps` only for an inference run, which has feeds and changes no variable.
  Status Prepare(const RunSpec& spec, Steps* steps);

 private:
  std::shared_ptr<const host::Snapshot> ops_;
  const host::CallEnvironment* environment_ = nullptr;
  bool is_on_ = true;
  // Kernels by Replacement::key. Plans share the kernels, and so their packed weights.
  std::map<std::vector<int64_t>, std::unique_ptr<host::Kernel>> kernels_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_PREPARE_PREPARER_H_
