// EndpointThread: the thread that owns one Endpoint. UCX answers a peer only while it is being
// called, so this thread also calls it between transfers.

#ifndef OPFORGE_DISTRIBUTED_UCX_ENDPOINT_THREAD_H_
#define OPFORGE_DISTRIBUTED_UCX_ENDPOINT_THREAD_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "distributed/ucx/endpoint.h"

namespace opforge::distributed::ucx {

class EndpointThread {
 public:
  using Job = std::function<Status(Endpoint& endpoint)>;

  explicit EndpointThread(Context* context);
  ~EndpointThread();

  // Runs `job` on the thread, and waits for it. One caller at a time may do so. A failure is for
  // good, and is returned only after the endpoint has been destroyed.
  Status Run(const Job& job);
  // Makes the job that is under way fail, and all later ones. Any thread may call it.
  void Cancel();

 private:
  Status RunJobs(Context* context);

  Doorbell bell_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<const Job*> job_ = nullptr;  // It is cleared under the mutex.
  Status failure_;
  std::thread thread_;
};

}  // namespace opforge::distributed::ucx

#endif  // OPFORGE_DISTRIBUTED_UCX_ENDPOINT_THREAD_H_
