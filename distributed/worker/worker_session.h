// WorkerSession: all that one task holds for one client's session. It lasts as long as its link to
// the master, and then until the kernels that are running have returned.

#ifndef OPFORGE_DISTRIBUTED_WORKER_WORKER_SESSION_H_
#define OPFORGE_DISTRIBUTED_WORKER_WORKER_SESSION_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "distributed/task.h"
#include "distributed/transport/link.h"
#include "distributed/worker/piece_runner.h"
#include "distributed/worker/step_table.h"

namespace opforge::distributed {

class WorkerSession final : public Receiver, public std::enable_shared_from_this<WorkerSession> {
 public:
  // Each is an Accept: for the link from the master, and for one from a peer.
  static Status Open(const std::shared_ptr<Task>& task, const wire::Envelope& greeting,
                     std::shared_ptr<Link> master, std::shared_ptr<Receiver>* receiver);
  static Status OpenPeer(Task* task, const wire::OpenPeer& greeting,
                         std::shared_ptr<Receiver>* receiver);

  WorkerSession(std::shared_ptr<Task> task, wire::OpenWorker request, std::shared_ptr<Link> master);
  ~WorkerSession() override;

  Status Receive(Message message) override;
  void Closed(const Status& why) override;

 private:
  class FromPeer;
  class ToPeer;

  Status Start(wire::Opened* opened);
  Status Connect(uint32_t task, Peer* peer);
  void LosePeer(uint32_t task, const Status& why);
  Status Register(const Message& request);
  Status StartStep(Message* request);
  Status Deliver(Message message);
  // With this task's name before a failure's message.
  void Answer(uint64_t call, const Status& status, Message answer = {});

  const std::shared_ptr<Task> task_;
  const wire::OpenWorker request_;
  const std::shared_ptr<Link> master_;
  bool is_listed_ = false;
  host::Registry ops_;
  runtime::SessionOptions options_;
  StepTable steps_;

  std::mutex register_mutex_;
  runtime::SharedKernels kernels_;

  std::mutex mutex_;
  bool is_closed_ = false;
  std::map<uint32_t, Peer> peers_;
  std::map<uint32_t, PieceRunner> pieces_;  // By plan. None goes before the session does.
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_WORKER_WORKER_SESSION_H_
