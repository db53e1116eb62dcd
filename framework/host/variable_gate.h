// VariableGate: gives a reader a consistent view of all variables, between runs that change them.

#ifndef OPFORGE_FRAMEWORK_HOST_VARIABLE_GATE_H_
#define OPFORGE_FRAMEWORK_HOST_VARIABLE_GATE_H_

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace opforge::host {

// Any number of runs may be inside the gate at once. Closing the gate waits until no run is inside.
class VariableGate {
 public:
  // Keeps the gate closed for as long as it lives.
  class Closed {
   public:
    explicit Closed(VariableGate* gate) : gate_(gate) { gate_->Close(); }
    Closed(const Closed&) = delete;
    Closed& operator=(const Closed&) = delete;
    ~Closed() { gate_->Open(); }

   private:
    VariableGate* gate_;
  };

  // A run enters before its first change, and leaves after its last. Any thread may call Enter or
  // Leave.
  void Enter();
  void Leave();

 private:
  static constexpr std::chrono::milliseconds kFirstPatience{100};

  void Close();
  void Open();

  std::mutex mutex_;
  std::condition_variable changed_;
  int inside_ = 0;
  int waiting_to_close_ = 0;
  int waiting_to_enter_ = 0;
  bool is_closed_ = false;
  bool is_runs_turn_ = false;  // Runs that have waited go first, or readers could starve them.
  std::chrono::milliseconds patience_ = kFirstPatience;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_VARIABLE_GATE_H_
