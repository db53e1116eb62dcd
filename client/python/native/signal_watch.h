// SignalWatch: runs Python's signal handlers during a long call of the C API, as its `should_stop`.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_SIGNAL_WATCH_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_SIGNAL_WATCH_H_

#include <chrono>
#include <optional>

#include "client/python/native/binding.h"

namespace opforge::python {

// Waiting for the GIL may take milliseconds, so the watch checks for signals only often enough for
// Ctrl-C to seem immediate.
class SignalWatch {
 public:
  static int32_t ShouldStop(void* user) {
    auto* self = static_cast<SignalWatch*>(user);
    const auto now = std::chrono::steady_clock::now();
    if (self->next_check_ == decltype(now)()) self->next_check_ = now + kInterval;
    if (now < self->next_check_ || Py_IsInitialized() == 0) return 0;
    self->next_check_ = now + kInterval;
    const PyGILState_STATE state = TakeGilOrSleep(PyGILState_Ensure);
    if (PyErr_CheckSignals() != 0) self->raised_.emplace();
    PyGILState_Release(state);
    return self->raised_ ? 1 : 0;
  }

  // Does what CheckWithoutGil does, for a call that was given this watch. An exception from a
  // signal handler takes precedence over the call's own failure.
  template <typename Call>
  void Check(Call call) {
    try {
      CheckWithoutGil(call);
    } catch (const Error&) {
      RaiseIfStopped();
      throw;
    }
  }

  void RaiseIfStopped() {
    if (raised_) throw std::move(*raised_);
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{40};

  std::chrono::steady_clock::time_point next_check_;
  std::optional<nb::python_error> raised_;
};

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_SIGNAL_WATCH_H_
