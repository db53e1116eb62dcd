// Context: UCX's state for one server, with its settings and its cache of registered memory.

#ifndef OPFORGE_DISTRIBUTED_UCX_CONTEXT_H_
#define OPFORGE_DISTRIBUTED_UCX_CONTEXT_H_

#include <condition_variable>
#include <mutex>

#include "distributed/fabric.h"
#include "distributed/ucx/api.h"

namespace opforge::distributed::ucx {

// It is safe to use from many threads.
class Context {
 public:
  ~Context() { Close(); }

  // Call it once, before all else.
  Status Open(const FabricOptions& options);
  // Waits until every worker has been deleted, and refuses new ones.
  void Close();

  Status NewWorker(ucp_worker_h* worker);
  void DeleteWorker(ucp_worker_h worker);

 private:
  std::mutex mutex_;
  std::condition_variable deleted_;
  ucp_context_h context_ = nullptr;
  int workers_ = 0;
};

}  // namespace opforge::distributed::ucx

#endif  // OPFORGE_DISTRIBUTED_UCX_CONTEXT_H_
