// FloatMode: how a thread rounds, and whether it flushes subnormal numbers to zero. Some frameworks
// change the mode of their own threads, and a new thread inherits the mode of the thread that
// starts it.

#ifndef OPFORGE_FRAMEWORK_HOST_FLOAT_MODE_H_
#define OPFORGE_FRAMEWORK_HOST_FLOAT_MODE_H_

#include <fenv.h>

namespace opforge::host {

class FloatMode {
 public:
  // Captures the calling thread's mode.
  FloatMode() { fegetmode(&mode_); }

  // Calls `body` in this mode, and then gives the thread its own mode back.
  template <typename Body>
  void Run(Body body) const noexcept {
    const FloatMode own;
    fesetmode(&mode_);
    body();
    fesetmode(&own.mode_);
  }

 private:
  femode_t mode_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FLOAT_MODE_H_
