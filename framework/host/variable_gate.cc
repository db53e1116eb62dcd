#include "framework/host/variable_gate.h"

#include <algorithm>

namespace opforge::host {

void VariableGate::Enter() {
  constexpr std::chrono::milliseconds kMostPatience = std::chrono::minutes(1);
  std::unique_lock lock(mutex_);
  ++waiting_to_enter_;
  // A waiting reader goes first, but not for ever: a run that is inside may be waiting for this
  // run.
  const auto may_go = [&] { return waiting_to_close_ == 0 || is_runs_turn_; };
  if (!may_go() && !changed_.wait_for(lock, patience_, may_go))
    patience_ = std::min(2 * patience_, kMostPatience);
  changed_.wait(lock, [&] { return !is_closed_; });
  if (--waiting_to_enter_ == 0) is_runs_turn_ = false;
  ++inside_;
}

void VariableGate::Leave() {
  const std::lock_guard lock(mutex_);
  if (--inside_ == 0 && waiting_to_close_ != 0) changed_.notify_all();
}

void VariableGate::Close() {
  std::unique_lock lock(mutex_);
  ++waiting_to_close_;
  changed_.wait(lock, [&] { return inside_ == 0 && !is_closed_ && !is_runs_turn_; });
  --waiting_to_close_;
  is_closed_ = true;
  patience_ = kFirstPatience;
}

void VariableGate::Open() {
  const std::lock_guard lock(mutex_);
  is_closed_ = false;
  is_runs_turn_ = waiting_to_enter_ != 0;
  changed_.notify_all();
}

}  // namespace opforge::host
