#include <mutex>

#include "opforge/compat/torch/pybind.h"

namespace opforge::aten {
namespace {

std::mutex mutex;
thread_local bool is_held = false;

void Hold(bool holds) {
  if (holds && !is_held) mutex.lock();
  if (!holds && is_held) mutex.unlock();
  is_held = holds;
}

}  // namespace

InterpreterLock::InterpreterLock(bool holds) : was_held_(is_held) { Hold(holds); }
InterpreterLock::~InterpreterLock() { Hold(was_held_); }

}  // namespace opforge::aten
