// Deadline: when a step must end. Each process counts from when it hears of the step, so their
// clocks need not agree.

#ifndef OPFORGE_DISTRIBUTED_DEADLINE_H_
#define OPFORGE_DISTRIBUTED_DEADLINE_H_

#include <chrono>

#include "opforge/base/errors.h"

namespace opforge::distributed {

class Deadline {
 public:
  // Anything but a positive number is no limit.
  explicit Deadline(double seconds) : seconds_(seconds) {}

  Status Check() const {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    if (!(seconds_ > 0) || spent.count() < seconds_) return OkStatus();
    return errors::DeadlineExceeded("the step was stopped by the target's timeout of ", seconds_,
                                    " s, and may have run in part");
  }

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_DEADLINE_H_
