// PieceRunner: one worker's piece of one plan, compiled by a local session.

#ifndef OPFORGE_DISTRIBUTED_WORKER_PIECE_RUNNER_H_
#define OPFORGE_DISTRIBUTED_WORKER_PIECE_RUNNER_H_

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "distributed/deadline.h"
#include "distributed/transport/link.h"
#include "distributed/worker/step.h"
#include "runtime/session/session.h"

namespace opforge::distributed {

struct Peer {
  std::string name;
  std::shared_future<Status> loss;  // This says why the link has closed, once it has.
  std::shared_ptr<Link> link;
};

class PieceRunner {
 public:
  // `peers` is by task. What `ops` and `options` point to must outlive this.
  Status Compile(const Message& request, const host::Registry* ops,
                 const runtime::SessionOptions& options, std::map<int64_t, Peer> peers);

  // Replaces the feeds in `tensors` by the fetches. Safe to call from many threads.
  Status Run(uint64_t id, Step* step, const Deadline& deadline, std::vector<Tensor>* tensors) const;

  // For a piece whose fetches are variables.
  Status Assign(std::vector<Tensor> values) const;

 private:
  Status Send(uint64_t id, int64_t task, int64_t key, const Tensor& tensor) const;

  std::unique_ptr<runtime::Session> session_;
  runtime::Plan* plan_ = nullptr;
  size_t num_feeds_ = 0;  // With the step's handle.
  std::vector<runtime::Output> fetches_;
  std::map<int64_t, Peer> peers_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_WORKER_PIECE_RUNNER_H_
