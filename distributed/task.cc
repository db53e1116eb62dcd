#include "distributed/task.h"

#include <utility>

#include "opforge/base/errors.h"

namespace opforge::distributed {

Status SessionTable::Add(const std::string& id, std::weak_ptr<WorkerSession> session, int limit) {
  const std::lock_guard lock(mutex_);
  if (sessions_.size() >= static_cast<size_t>(limit)) {
    return errors::ResourceExhausted("it has as many sessions as it allows, ", limit,
                                     ". Close one, or raise its --max-sessions");
  }
  if (sessions_.emplace(id, std::move(session)).second) return OkStatus();
  return errors::AlreadyExists("it has this session open already");
}

void SessionTable::Remove(const std::string& id) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(id);
  removed_.notify_all();
}

std::shared_ptr<WorkerSession> SessionTable::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : found->second.lock();
}

void SessionTable::WaitUntilEmpty() {
  std::unique_lock lock(mutex_);
  removed_.wait(lock, [&] { return sessions_.empty(); });
}

}  // namespace opforge::distributed
