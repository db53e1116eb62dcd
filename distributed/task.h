// Task: what all the sessions of one server share.

#ifndef OPFORGE_DISTRIBUTED_TASK_H_
#define OPFORGE_DISTRIBUTED_TASK_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "distributed/cluster_spec.h"
#include "distributed/library.h"
#include "distributed/transport/address.h"
#include "framework/host/resources.h"

namespace opforge::distributed {

class WorkerSession;

// For each session.
inline constexpr size_t kMaxPlans = 10'000;
inline constexpr size_t kMaxStepsAtOnce = 256;

// The sessions that a task works for, by their ids. Safe to use from many threads.
class SessionTable {
 public:
  // Fails if there are `limit` of them already.
  Status Add(const std::string& id, std::weak_ptr<WorkerSession> session, int limit);
  void Remove(const std::string& id);
  std::shared_ptr<WorkerSession> Find(const std::string& id);  // Null if there is none.
  void WaitUntilEmpty();

 private:
  std::mutex mutex_;
  std::condition_variable removed_;
  std::map<std::string, std::weak_ptr<WorkerSession>> sessions_;
};

struct Task {
  const ClusterSpec::Task& self() const { return cluster.tasks[index]; }
  const char* transport() const { return fabric == nullptr ? "grpc" : "ucx"; }

  ServerOptions options;
  ClusterSpec cluster;
  int index = 0;
  std::optional<Tls> tls;
  std::shared_ptr<Fabric> fabric;  // This is null if all tensors go through gRPC.
  const host::Registry* ops = nullptr;
  host::Resources resources;  // They outlive the sessions that make them.
  SessionTable sessions;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TASK_H_
