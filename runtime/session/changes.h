// Changes: makes one run's changes to variables appear atomic.

#ifndef OPFORGE_RUNTIME_SESSION_CHANGES_H_
#define OPFORGE_RUNTIME_SESSION_CHANGES_H_

#include <cstdint>
#include <mutex>

#include "framework/host/variable_gate.h"
#include "opforge/base/errors.h"

namespace opforge::runtime {

// From the start of the first step that changes a variable to the end of the last, the run is
// inside the gate and cannot be stopped. Safe to use from all threads of the run.
class Changes {
 public:
  Changes(host::VariableGate* gate, uint32_t num_steps) : gate_(gate), steps_left_(num_steps) {}
  Changes(const Changes&) = delete;
  Changes& operator=(const Changes&) = delete;
  ~Changes() {
    if (is_inside_) gate_->Leave();
  }

  // These two go around each step that changes a variable.
  Status BeginStep() {
    const std::lock_guard lock(mutex_);
    if (is_stopped_) return errors::Cancelled("the run was stopped");
    if (!is_inside_) gate_->Enter();
    is_inside_ = true;
    return OkStatus();
  }
  void EndStep() {
    const std::lock_guard lock(mutex_);
    if (--steps_left_ != 0) return;
    is_inside_ = false;
    gate_->Leave();
  }

  // Calls `ask`, which fails if the run is to stop, unless the changes are half done. No change
  // begins during the call, so a signal handler that `ask` runs may save the variables.
  template <typename Ask>
  Status AskWhetherToStop(Ask ask) {
    const std::lock_guard lock(mutex_);
    if (is_inside_) return OkStatus();
    Status status = ask();
    is_stopped_ |= !status.ok();
    return status;
  }

 private:
  host::VariableGate* const gate_;
  std::mutex mutex_;
  uint32_t steps_left_;
  bool is_inside_ = false;
  bool is_stopped_ = false;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_CHANGES_H_
