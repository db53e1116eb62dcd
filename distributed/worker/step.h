// Step: one run of a worker's piece, where the tensors that come from other tasks meet their Recvs.

#ifndef OPFORGE_DISTRIBUTED_WORKER_STEP_H_
#define OPFORGE_DISTRIBUTED_WORKER_STEP_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::distributed {

// Safe to use from many threads, and calls nothing under a lock.
class Step {
 public:
  using Taker = std::function<void(const Status& status, const Tensor& tensor)>;

  // Either may come first, once for each key.
  void Put(int64_t key, Tensor tensor);
  void Take(int64_t key, Taker taker);

  // Drops all tensors, and fails every Take, now and later. The first reason is kept.
  void Abort(const Status& why);
  Status failure() const;

 private:
  mutable std::mutex mutex_;
  std::map<int64_t, Tensor> tensors_;
  std::map<int64_t, Taker> takers_;
  Status failure_;
};

// What the Send and Recv kernels of a run reach through the handle that they are fed.
class RunningStep {
 public:
  using Sender = std::function<Status(int64_t task, int64_t key, const Tensor& tensor)>;

  RunningStep(Step* step, Sender send);
  RunningStep(const RunningStep&) = delete;
  RunningStep& operator=(const RunningStep&) = delete;
  ~RunningStep();

  // Throws an Error if there is none.
  static const RunningStep& Find(int64_t handle);
  int64_t handle() const { return handle_; }

  Step* const step;
  const Sender send;

 private:
  int64_t handle_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_WORKER_STEP_H_
