// Trace: when each node of a session's runs ran, and on which thread.

#ifndef OPFORGE_RUNTIME_SESSION_TRACE_H_
#define OPFORGE_RUNTIME_SESSION_TRACE_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "framework/host/bound_op.h"
#include "opforge/base/status.h"

namespace opforge::runtime {

// Safe to use from many threads. While tracing is off, a run costs only one call of IfOn().
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  // Events beyond this limit are counted, but not kept.
  static constexpr size_t kMaxEvents = 1'000'000;

  // Records its own lifetime, unless `trace` is null. A null `node` stands for a whole run.
  class Interval {
   public:
    Interval(Trace* trace, const host::BoundOp* node)
        : trace_(trace), node_(node), start_(trace ? Clock::now() : Clock::time_point()) {}
    Interval(const Interval&) = delete;
    Interval& operator=(const Interval&) = delete;
    ~Interval() {
      if (trace_ != nullptr) trace_->Record(node_, start_);
    }

   private:
    Trace* trace_;
    const host::BoundOp* node_;
    Clock::time_point start_;
  };

  Status Start();
  // Gives the events in Chrome's JSON trace format, and forgets them.
  Status Stop(std::string* json);

  Trace* IfOn() { return is_on_.load(std::memory_order_relaxed) ? this : nullptr; }

  // Records an event from `start` until now. It is attributed to this thread, or to no thread if
  // `is_async` is set. `node` must outlive the trace.
  void Record(const host::BoundOp* node, Clock::time_point start, bool is_async = false) noexcept;

 private:
  struct Event {
    const host::BoundOp* node;
    Clock::time_point start;
    Clock::time_point end;
    int32_t thread;
    bool is_async;
  };

  std::atomic<bool> is_on_ = false;
  std::mutex mutex_;
  Clock::time_point origin_;
  std::deque<Event> events_;
  int64_t dropped_ = 0;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_TRACE_H_
