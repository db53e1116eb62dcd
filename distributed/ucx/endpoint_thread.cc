#include "distributed/ucx/endpoint_thread.h"

#include <utility>

#include "opforge/base/exception.h"

namespace opforge::distributed::ucx {

EndpointThread::EndpointThread(Context* context)
    : thread_([this, context] {
        Status failure = Status::Adopt(detail::Guard([&] { return RunJobs(context); }));
        const std::lock_guard lock(mutex_);
        failure_ = std::move(failure);
        changed_.notify_all();
      }) {}

EndpointThread::~EndpointThread() {
  Cancel();
  thread_.join();
}

Status EndpointThread::Run(const Job& job) {
  job_ = &job;
  bell_.Ring();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return job_ == nullptr || !failure_.ok(); });
  return job_.exchange(nullptr) == nullptr ? OkStatus() : failure_;
}

void EndpointThread::Cancel() {
  bell_.is_cancelled = true;
  bell_.Ring();
}

// Returns only with a failure.
Status EndpointThread::RunJobs(Context* context) {
  Endpoint endpoint(context, &bell_);
  OPFORGE_RETURN_IF_ERROR(endpoint.Open());
  while (true) {
    OPFORGE_RETURN_IF_ERROR(
        endpoint.ServeUntil([&] { return job_ != nullptr; }, Patience::kEndless));
    OPFORGE_RETURN_IF_ERROR((*job_)(endpoint));
    const std::lock_guard lock(mutex_);
    job_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace opforge::distributed::ucx
