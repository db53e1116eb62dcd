// StepTable: the steps of one session in one worker. A tensor or a cancellation may overtake the
// order to start its step, or come after its end; neither may be kept for ever.

#ifndef OPFORGE_DISTRIBUTED_WORKER_STEP_TABLE_H_
#define OPFORGE_DISTRIBUTED_WORKER_STEP_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "distributed/worker/step.h"

namespace opforge::distributed {

// Safe to use from many threads.
class StepTable {
 public:
  // Ids must rise, so no step can run twice.
  Status Start(uint64_t id, std::shared_ptr<Step>* step);
  void End(uint64_t id);

  // A step that runs or is yet to. Null for one that is over.
  Status Find(uint64_t id, std::shared_ptr<Step>* step);

  // Aborts every step, and refuses later ones.
  void Close(const Status& why);

 private:
  Status FindLocked(uint64_t id, std::shared_ptr<Step>* step);

  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Step>> steps_;
  uint64_t last_started_ = 0;
  Status closed_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_WORKER_STEP_TABLE_H_
