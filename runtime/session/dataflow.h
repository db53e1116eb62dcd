// Dataflow: running each step of a program as soon as its predecessors are done, on any thread.

#ifndef OPFORGE_RUNTIME_SESSION_DATAFLOW_H_
#define OPFORGE_RUNTIME_SESSION_DATAFLOW_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "framework/host/call.h"
#include "framework/host/float_mode.h"
#include "runtime/session/executor.h"
#include "runtime/session/program.h"
#include "runtime/session/slots.h"

namespace opforge::runtime {

// A program's edges by step, and how long each step took when it last ran.
class Dependencies {
 public:
  // The nanoseconds of work that repay waking another thread.
  static constexpr uint32_t kWorthAThread = 30'000;

  explicit Dependencies(const Program& program);

  Span<uint32_t> successors(uint32_t step) const {
    return {successors_.data() + first_successor_[step],
            first_successor_[step + 1] - first_successor_[step]};
  }
  const std::vector<uint32_t>& predecessor_counts() const { return predecessor_counts_; }

  // In nanoseconds. A step that has never run is taken to be costly.
  uint32_t cost(uint32_t step) const { return costs_[step].load(std::memory_order_relaxed); }
  void set_cost(uint32_t step, uint32_t cost) const {
    costs_[step].store(cost, std::memory_order_relaxed);
  }

 private:
  std::vector<uint32_t> first_successor_;
  std::vector<uint32_t> successors_;
  std::vector<uint32_t> predecessor_counts_;
  mutable std::vector<std::atomic<uint32_t>> costs_;
};

// The state of one run at a time. Of the steps that a thread makes ready, it keeps the cheap steps
// and one costly step, and hands the other costly steps to the pool. Asynchronous kernels hold no
// thread.
class Dataflow {
 public:
  Dataflow(const Program& program, const Dependencies& dependencies,
           const ExecutorEnvironment& environment);

  Status Run(const OF_Tensor* feeds, OF_Tensor* fetches, const RunOptions& options);

  // The nanoseconds that the last run could have saved with any number of threads.
  int64_t Slack() const { return total_time_ - longest_path_; }

  std::unique_ptr<Dataflow> next_spare;  // For StatePool.

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct StepState {
    std::atomic<uint32_t> waiting_for;
    std::atomic<int64_t> earliest_start;  // The step's start time, given unlimited threads.
    uint32_t next;                        // The next step in the same Backlog.
  };

  // The steps that one thread is going to run.
  struct Backlog {
    uint32_t cheap = kNone;
    uint32_t costly = kNone;
  };

  struct AsyncCall {
    Dataflow* run;
    uint32_t step;
    host::Call call;
    Trace::Clock::time_point start = {};  // Set only while the run is traced.
  };

  void Reset();
  void Ready(uint32_t step, Backlog* backlog);
  void HandOver(uint32_t step) noexcept;
  void Drain(Backlog backlog, StopCheck* stop) noexcept;
  void RunStep(uint32_t step, host::Call* call, Backlog* backlog);
  void Complete(uint32_t step, Status status, int64_t time, Backlog* backlog);
  void Fail(Status status);
  void EndTask();

  const Program& program_;
  const Dependencies& dependencies_;
  const ExecutorEnvironment& environment_;
  Trace* trace_ = nullptr;  // Null unless this run is traced.
  const RunOptions* options_ = nullptr;
  Changes* changes_ = nullptr;
  host::FloatMode callers_mode_;
  Slots slots_;
  std::vector<StepState> steps_;
  std::vector<std::atomic<uint32_t>> readers_;  // The number of readers left for each slot.
  std::unordered_map<uint32_t, std::unique_ptr<AsyncCall>> async_calls_;

  std::atomic<int64_t> tasks_ = 0;  // Backlogs and asynchronous calls under way.
  std::atomic<bool> done_ = false;
  std::atomic<OF_Status*> failure_ = nullptr;
  std::atomic<int64_t> total_time_ = 0;
  std::atomic<int64_t> longest_path_ = 0;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_DATAFLOW_H_
