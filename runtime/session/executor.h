// ExecutorFactory: the registry of executors, which run programs, and the code that they share.

#ifndef OPFORGE_RUNTIME_SESSION_EXECUTOR_H_
#define OPFORGE_RUNTIME_SESSION_EXECUTOR_H_

#include <atomic>
#include <ctime>
#include <memory>
#include <mutex>
#include <utility>

#include "framework/host/call.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/errors.h"
#include "runtime/factory_registry.h"
#include "runtime/session/changes.h"
#include "runtime/session/program.h"
#include "runtime/session/session.h"

namespace opforge::runtime {

// What a session lends to its executors, and keeps alive for them.
struct ExecutorEnvironment {
  host::CallEnvironment call;
  host::ThreadPool* pool = nullptr;
  Trace* trace = nullptr;
};

// Makes an executor. Makers are registered under the executor's name.
using ExecutorMaker = std::unique_ptr<Plan> (*)(std::shared_ptr<const Program> program,
                                                const ExecutorEnvironment& environment);
using ExecutorFactory = FactoryRegistry<ExecutorMaker>;

// Runs each step in turn, on the calling thread.
std::unique_ptr<Plan> NewInlineExecutor(std::shared_ptr<const Program> program,
                                        const ExecutorEnvironment& environment);

// Asks RunOptions::should_stop, once for each tick of a clock that is cheap to read.
class StopCheck {
 public:
  explicit StopCheck(const RunOptions& options) : options_(options) {}

  // `changes` is null for a run that changes no variable.
  Status Poll(Changes* changes) {
    if (options_.should_stop == nullptr) return OkStatus();
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const long before = std::exchange(tick_, now.tv_nsec);
    if (before < 0 || before == tick_) return OkStatus();
    const auto ask = [&] {
      const bool should_stop = options_.should_stop(options_.user) != 0;
      return should_stop ? errors::Cancelled("the run was stopped") : OkStatus();
    };
    return changes == nullptr ? ask() : changes->AskWhetherToStop(ask);
  }

 private:
  const RunOptions& options_;
  long tick_ = -1;
};

// Keeps the working memory of past runs for reuse. Runs that do not overlap take no lock.
template <typename State>
class StatePool {
 public:
  StatePool() = default;
  ~StatePool() { delete spare_.load(); }

  // Borrows a state, and returns it to the pool on destruction.
  class Lease {
   public:
    template <typename... Args>
    explicit Lease(StatePool* pool, const Args&... args) : pool_(pool), state_(pool->Take()) {
      if (state_ == nullptr) state_ = new State(args...);
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { pool_->Put(state_); }

    State* operator->() const { return state_; }

   private:
    StatePool* pool_;
    State* state_;
  };

 private:
  State* Take() {
    if (State* state = spare_.exchange(nullptr, std::memory_order_acquire)) return state;
    const std::lock_guard lock(mutex_);
    if (more_ == nullptr) return nullptr;
    State* state = more_.release();
    more_ = std::move(state->next_spare);
    return state;
  }

  void Put(State* state) noexcept {
    std::unique_ptr<State> displaced(spare_.exchange(state, std::memory_order_acq_rel));
    if (displaced == nullptr) return;
    const std::lock_guard lock(mutex_);
    displaced->next_spare = std::exchange(more_, nullptr);
    more_ = std::move(displaced);
  }

  std::atomic<State*> spare_ = nullptr;
  std::mutex mutex_;
  std::unique_ptr<State> more_;  // A list, through State::next_spare.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_EXECUTOR_H_
