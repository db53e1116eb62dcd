#include "distributed/worker/step_table.h"

#include <utility>

#include "distributed/task.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {

Status StepTable::Start(uint64_t id, std::shared_ptr<Step>* step) {
  const std::lock_guard lock(mutex_);
  if (id <= last_started_)
    return errors::Aborted("step ", id, " cannot start after step ", last_started_, " has");
  // Those that were passed over will never start.
  steps_.erase(steps_.upper_bound(last_started_), steps_.lower_bound(id));
  Status status = FindLocked(id, step);
  last_started_ = id;
  return status;
}

void StepTable::End(uint64_t id) {
  const std::lock_guard lock(mutex_);
  steps_.erase(id);
}

Status StepTable::Find(uint64_t id, std::shared_ptr<Step>* step) {
  const std::lock_guard lock(mutex_);
  return FindLocked(id, step);
}

Status StepTable::FindLocked(uint64_t id, std::shared_ptr<Step>* step) {
  OPFORGE_RETURN_IF_ERROR(closed_);
  if (const auto found = steps_.find(id); found != steps_.end()) {
    *step = found->second;
  } else if (id > last_started_) {
    // Beyond the master's own limit, for steps that it has given up while a kernel still runs.
    if (steps_.size() >= 4 * kMaxStepsAtOnce)
      return errors::ResourceExhausted("the session has ", steps_.size(), " steps under way");
    *step = steps_[id] = std::make_shared<Step>();
  }
  return OkStatus();
}

void StepTable::Close(const Status& why) {
  std::unique_lock lock(mutex_);
  closed_.Update(why);
  const auto steps = std::exchange(steps_, {});
  lock.unlock();
  for (const auto& [id, step] : steps) step->Abort(why);
}

}  // namespace opforge::distributed
