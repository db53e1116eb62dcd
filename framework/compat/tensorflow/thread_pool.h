// thread::ThreadPool and Shard.

#ifndef OPFORGE_COMPAT_THREAD_POOL_H_
#define OPFORGE_COMPAT_THREAD_POOL_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "opforge/compat/eigen.h"
#include "opforge/compat/env.h"

namespace tensorflow {

struct ThreadOptions {};

namespace thread {

// Either a call's share of the host's threads, or a pool with threads of its own. An exception in
// the body of a loop is rethrown by the loop. A worker index is at most NumThreads().
class ThreadPool {
 public:
  enum class SchedulingStrategy { kAdaptive, kFixedBlockSize };
  class SchedulingParams {
   public:
    SchedulingParams(SchedulingStrategy strategy, std::optional<int64_t> unit_cost,
                     std::optional<int64_t> block_size)
        : is_fixed_(strategy == SchedulingStrategy::kFixedBlockSize),
          value_((is_fixed_ ? block_size : unit_cost).value_or(1)) {}

   private:
    friend class ThreadPool;
    bool is_fixed_;
    int64_t value_;
  };

  // With no context, all work runs on the caller's thread.
  explicit ThreadPool(const opforge::OpKernelContext* context) : context_(context) {}
  // The destructor waits for what was scheduled.
  template <typename Pool = Eigen::ThreadPool>
  ThreadPool(Env* /*env*/, const std::string& /*name*/, int threads)
      : own_(new Pool(std::max(threads, 1))), share_own_(&ShareOut<Eigen::ThreadPoolDevice>) {}
  template <typename Pool = Eigen::ThreadPool>
  ThreadPool(Env* env, const ThreadOptions& /*options*/, const std::string& name, int threads,
             bool /*low_latency*/ = false)
      : ThreadPool(env, name, threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { delete own_; }

  int NumThreads() const {
    return own_ != nullptr ? own_->NumThreads() : context_ != nullptr ? context_->num_threads() : 1;
  }
  // -1 outside the pool.
  int CurrentThreadId() const { return own_ != nullptr ? own_->CurrentThreadId() : Worker(); }

  // The host lends its threads only to loops. So without a pool of its own, this method runs the
  // task before it returns.
  template <typename Task>
  void Schedule(Task task) {
    if (own_ != nullptr) return own_->Schedule(std::move(task));
    ParallelFor(1, 1, [&](int64_t, int64_t) { task(); });
  }

  // Calls `body(begin, end, worker)`.
  template <typename Body>
  void ParallelForWithWorkerId(int64_t total, int64_t unit_cost, Body body) {
    if (total <= 0) return;
    if (own_ != nullptr) return share_own_(own_, total, unit_cost, &Invoke<Body>, &body);
    const auto as_worker = [&](int64_t begin, int64_t end, int worker) {
      const WorkerScope scope(worker);
      body(begin, end, worker);
    };
    context_ != nullptr ? context_->ParallelFor(total, unit_cost, as_worker)
                        : as_worker(0, total, 0);
  }
  template <typename Body>
  void ParallelForWithWorkerId(int64_t total, const SchedulingParams& params, Body body) {
    if (!params.is_fixed_) return ParallelForWithWorkerId(total, params.value_, std::move(body));
    const int64_t size = std::max<int64_t>(params.value_, 1);
    const auto run_blocks = [&](int64_t block, int64_t end, int worker) {
      for (; block < end; ++block) body(block * size, std::min(total, (block + 1) * size), worker);
    };
    ParallelForWithWorkerId(total / size + (total % size > 0), kWorthAThread, run_blocks);
  }

  // Calls `body(begin, end)`. `cost` is CPU cycles for one index, or SchedulingParams.
  template <typename Cost, typename Body>
  void ParallelFor(int64_t total, const Cost& cost, Body body) {
    ParallelForWithWorkerId(total, cost,
                            [&](int64_t begin, int64_t end, int) { body(begin, end); });
  }
  template <typename Body>
  void TransformRangeConcurrently(int64_t block_size, int64_t total, Body body) {
    ParallelFor(total, SchedulingParams(SchedulingStrategy::kFixedBlockSize, {}, block_size), body);
  }

 private:
  static constexpr int64_t kWorthAThread = int64_t{1} << 30;

  static int& Worker() {
    static thread_local int worker = -1;
    return worker;
  }
  struct WorkerScope {
    explicit WorkerScope(int worker) : outer(std::exchange(Worker(), worker)) {}
    ~WorkerScope() { Worker() = outer; }
    int outer;
  };

  template <typename Body>
  static OF_Status* Invoke(void* body, int64_t begin, int64_t end, int32_t worker) {
    return opforge::detail::Guard(
        [&] { return (*static_cast<Body*>(body))(begin, end, worker), OkStatus(); });
  }

  // A template only so that a plugin with no pool of its own does not compile it. As in TensorFlow,
  // the caller is worker 0 and the pool's threads count from 1, up to NumThreads().
  template <typename Device>
  static void ShareOut(Eigen::ThreadPoolInterface* pool, int64_t total, int64_t unit_cost,
                       OF_RangeFn run, void* body) {
    opforge::detail::FirstFailure failure;
    const Eigen::TensorOpCost cost(0, 0, static_cast<double>(unit_cost));
    Device(pool, pool->NumThreads()).parallelFor(total, cost, [&](int64_t begin, int64_t end) {
      failure.Fail(run(body, begin, end, pool->CurrentThreadId() + 1));
    });
    opforge::detail::ThrowIfFailed(failure.TakeFailure());
  }

  const opforge::OpKernelContext* context_ = nullptr;
  Eigen::ThreadPoolInterface* own_ = nullptr;
  void (*share_own_)(Eigen::ThreadPoolInterface*, int64_t, int64_t, OF_RangeFn, void*) = nullptr;
};

}  // namespace thread

// Calls `body(begin, end)` for ranges that cover [0, total), at most `max_parallelism` at once.
template <typename Body>
void Shard(int max_parallelism, thread::ThreadPool* pool, int64_t total, int64_t unit_cost,
           Body body) {
  if (total <= 0) return;
  if (max_parallelism <= 1) return static_cast<void>(body(int64_t{0}, total));
  if (max_parallelism >= pool->NumThreads()) return pool->ParallelFor(total, unit_cost, body);
  pool->TransformRangeConcurrently((total - 1) / max_parallelism + 1, total, body);
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_THREAD_POOL_H_
