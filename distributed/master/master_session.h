// MasterSession: one client's session, in the task that it has dialled. It opens a WorkerSession in
// every task, registers their pieces, and triggers them at each step.
//
// A step ends when all its pieces have. When one of them fails, the others are cancelled and waited
// for; when a task is lost, nothing is waited for.

#ifndef OPFORGE_DISTRIBUTED_MASTER_MASTER_SESSION_H_
#define OPFORGE_DISTRIBUTED_MASTER_MASTER_SESSION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "distributed/master/planner.h"
#include "distributed/task.h"
#include "distributed/transport/caller.h"

namespace opforge::distributed {

class MasterSession final : public Receiver, public std::enable_shared_from_this<MasterSession> {
 public:
  // An Accept.
  static Status Open(const std::shared_ptr<Task>& task, const wire::Envelope& greeting,
                     std::shared_ptr<Link> client, std::shared_ptr<Receiver>* receiver);

  MasterSession(std::shared_ptr<Task> task, std::shared_ptr<Link> client, bool soft_placement);

  Status Receive(Message message) override;
  void Closed(const Status& why) override;

 private:
  struct StepUnderWay {
    uint64_t call;  // The client's.
    const Route* route;
    bool is_assignment;
    size_t pieces_left;
    Status status;
    std::vector<Tensor> fetches;
  };

  Status OpenWorkers(const wire::OpenSession& options);
  void DialWorker(int task);
  Status Prepare(const Message& request, wire::Prepared* prepared);
  Status StartStep(Message request);
  void EndPiece(uint64_t id, const Route::Piece& piece, Message answer);
  void Cancel(uint64_t id, const Route& route);
  // Ends each step for which `is_meant` holds, at once.
  template <typename Predicate>
  void GiveUp(const Status& why, Predicate is_meant);

  const std::shared_ptr<Task> task_;
  const std::shared_ptr<Link> client_;
  std::vector<std::shared_ptr<Caller>> workers_;  // By task.

  std::mutex planner_mutex_;
  Planner planner_;

  std::mutex mutex_;
  size_t preparing_ = 0;
  std::map<uint32_t, Route> routes_;  // By plan.
  std::map<uint64_t, StepUnderWay> steps_;
  uint64_t last_step_ = 0;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_MASTER_MASTER_SESSION_H_
