// The C API: running graphs.

#ifndef OPFORGE_C_SESSION_H_
#define OPFORGE_C_SESSION_H_

#include "opforge/c/graph.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Runs a graph, nodes that are added later included, and holds its variables and resources. It
// keeps the plugin code that was loaded when it was made.
typedef struct OF_Session OF_Session;

// Says where and how a session runs its graph. Zero gives each field its default.
typedef struct OF_SessionOptions {
  uint32_t struct_size;
  int32_t num_threads;  // 0 for OPFORGE_NUM_THREADS, or else as many as the process has CPUs.
  OF_String target;     // Empty for this process, or "grpc://host:port" for a cluster.
  // "inline" runs all nodes on the calling thread. "parallel", the default, also runs costly
  // independent branches at once.
  OF_String executor;
  // Whether a node may run on another device when its requested device is missing or has no kernel
  // for it. Otherwise such a request is an error.
  int32_t soft_placement;
} OF_SessionOptions;

// Makes a session, which keeps the graph alive. Pass it to OF_DeleteSession when you are done.
OF_EXPORT OF_Status* OF_NewSession(OF_Graph* graph, const OF_SessionOptions* options,
                                   OF_Session** session);
// Deletes the session. No run may be in progress.
OF_EXPORT void OF_DeleteSession(OF_Session* session);

// A run of the nodes that `fetches` and `targets` need, given values for `feeds`.
typedef struct OF_RunSpec {
  uint32_t struct_size;
  int32_t num_feeds;
  int32_t num_fetches;
  int32_t num_targets;
  const OF_Output* feeds;              // The run is given values in place of these tensors.
  const OF_Output* fetches;            // The run returns the values of these tensors.
  const OF_Operation* const* targets;  // These nodes run only for their effects.
} OF_RunSpec;

// Lets the caller stop a run that is in progress.
typedef struct OF_RunOptions {
  uint32_t struct_size;
  // Called between nodes, on the thread that started the run, every few milliseconds if nodes are
  // short. A nonzero result ends the run with OF_CANCELLED. It is not called between the run's
  // first change to a variable and its last, so a stopped run has made all of its changes or none.
  int32_t (*should_stop)(void* user);
  void* user;  // This is passed to `should_stop`.
} OF_RunOptions;

// A compiled run. It belongs to its session, and lives as long as the session.
typedef struct OF_Plan OF_Plan;

// Returns the plan for `spec`, and compiles it if the session has not done so before.
OF_EXPORT OF_Status* OF_SessionPrepare(OF_Session* session, const OF_RunSpec* spec, OF_Plan** plan);
// Runs the plan. Takes one tensor for each feed, and writes one for each fetch. After a failure
// there is nothing to release, and the session still works.
OF_EXPORT OF_Status* OF_PlanRun(OF_Plan* plan, const OF_Tensor* feeds, OF_Tensor* fetches,
                                const OF_RunOptions* options);
// Calls OF_SessionPrepare and then OF_PlanRun.
OF_EXPORT OF_Status* OF_SessionRun(OF_Session* session, const OF_RunSpec* spec,
                                   const OF_Tensor* feeds, OF_Tensor* fetches,
                                   const OF_RunOptions* options);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_SESSION_H_
