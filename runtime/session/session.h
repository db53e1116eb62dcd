// Session: runs a graph. SessionFactory: the registry of the kinds of session, by target.

#ifndef OPFORGE_RUNTIME_SESSION_SESSION_H_
#define OPFORGE_RUNTIME_SESSION_SESSION_H_

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"
#include "runtime/factory_registry.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/place.h"
#include "runtime/graph/prune.h"
#include "runtime/session/trace.h"

namespace opforge::host {
class Kernel;
class Resources;
}  // namespace opforge::host

namespace opforge::runtime {

// Kernels that sessions share. A key holds all that sets a node apart from other graphs' nodes.
using SharedKernels = std::map<std::string, std::shared_ptr<host::Kernel>>;

// As OF_SessionOptions.
struct SessionOptions {
  std::string target;
  std::string executor;
  int num_threads = 0;
  bool soft_placement = false;
  DeviceName task = {"localhost", 0, "", -1};  // What a local session calls its devices.
  // If not null, these hold what a local session shares with other sessions: variables and
  // resources, and the kernels of nodes with the same name. Sessions that share kernels must
  // prepare one at a time.
  host::Resources* resources = nullptr;
  SharedKernels* kernels = nullptr;
};

// As OF_RunOptions.
struct RunOptions {
  int32_t (*should_stop)(void* user) = nullptr;
  void* user = nullptr;
  // Called, on any thread, when the run fails. Asynchronous kernels may still be waiting.
  void (*on_failure)(void* user, const Status& failure) = nullptr;
  // Whether the caller will never write to the feeds again, so that kernels may keep them.
  bool gives_up_feeds = false;
};

// One RunSpec, compiled. Safe to run from many threads.
class Plan {
 public:
  virtual ~Plan() = default;

  // Borrows a tensor for each feed, and writes a tensor with unshared memory for each fetch. After
  // a failure there is nothing to release.
  virtual Status Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& options) = 0;
};

// Returns whether a run only fetches several variables. Such a run reads a consistent snapshot,
// which no other run has half changed.
inline bool IsSnapshot(const RunSpec& spec) {
  const auto is_variable = [](Output fetch) { return fetch.node->is_variable(); };
  return spec.targets.empty() && spec.fetches.size() > 1 &&
         std::all_of(spec.fetches.begin(), spec.fetches.end(), is_variable);
}

// A new value for a variable. `variable` is a node for which is_variable() holds.
struct Assignment {
  const Node* variable;
  Tensor value;  // Has the variable's type, and unshared memory that the host allocated.
};

// Safe to use from many threads.
class Session {
 public:
  virtual ~Session() = default;

  // The plan lives as long as the session.
  virtual Status Prepare(const RunSpec& spec, Plan** plan) = 0;

  // Changes all of the variables at one moment, or fails and changes none.
  virtual Status Assign(std::vector<Assignment> assignments) = 0;

  // Returns the placement of the nodes that have been prepared so far.
  virtual std::vector<Placement> ExplainPlacement() = 0;

  virtual const Graph& graph() const = 0;
  virtual Trace& trace() = 0;
};

// Makes a session. Makers are registered under a target's scheme, as in "grpc://". The empty target
// is this process.
using SessionMaker = Status (*)(std::shared_ptr<const Graph> graph, const SessionOptions& options,
                                std::unique_ptr<Session>* session);
using SessionFactory = FactoryRegistry<SessionMaker>;

// Registers a factory from a library that is loaded later. A Registrar there would fill that
// library's own copy of the registry.
void AddSessionFactory(std::string scheme, SessionMaker factory);

Status NewSession(std::shared_ptr<const Graph> graph, const SessionOptions& options,
                  std::unique_ptr<Session>* session);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_SESSION_H_
