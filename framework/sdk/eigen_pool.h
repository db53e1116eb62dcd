// An Eigen thread pool made of the host's parallel-for.

#ifndef OPFORGE_SDK_EIGEN_POOL_H_
#define OPFORGE_SDK_EIGEN_POOL_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "opforge/sdk/kernel_context.h"
#include "unsupported/Eigen/CXX11/ThreadPool"

namespace opforge::detail {

// Eigen schedules tasks and then blocks until they are done, which deadlocks a real pool as soon as
// all its threads do so. Here the outermost Schedule runs its task, and every task that descends
// from it, inside one parallel-for before it returns, so Eigen never has to wait.
class EigenPool final : public Eigen::ThreadPoolInterface {
 public:
  explicit EigenPool(const OpKernelContext* context) : context_(context) {}

  void Schedule(std::function<void()> task) override {
    if (Worker().pool == this) return Worker().queue->Push(std::move(task));
    Queue queue;
    queue.Push(std::move(task));
    context_->ParallelFor(NumThreads(), kWorthAThread, [&](int64_t, int64_t, int index) {
      const WorkerScope scope({this, &queue, index});
      queue.Drain();
    });
  }

  int NumThreads() const override { return context_->num_threads(); }
  int CurrentThreadId() const override { return Worker().pool == this ? Worker().index : -1; }

 private:
  static constexpr int64_t kWorthAThread = int64_t{1} << 30;

  class Queue {
   public:
    void Push(std::function<void()> task) {
      const std::lock_guard<std::mutex> lock(mutex_);
      tasks_.push_back(std::move(task));
      changed_.notify_one();
    }

    // Runs tasks until none is left and none is running, since a running task may push more.
    void Drain() {
      std::unique_lock<std::mutex> lock(mutex_);
      while (true) {
        changed_.wait(lock, [&] { return !tasks_.empty() || running_ == 0; });
        if (tasks_.empty()) return;
        const std::function<void()> task = std::move(tasks_.back());
        tasks_.pop_back();
        ++running_;
        lock.unlock();
        OF_Status* failure = Guard([&] { return task(), OkStatus(); });
        lock.lock();
        if (--running_ == 0) changed_.notify_all();
        ThrowIfFailed(failure);
      }
    }

   private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::function<void()>> tasks_;
    int running_ = 0;
  };

  // The pool and the queue that this thread is working on, and its worker index.
  struct WorkerState {
    const EigenPool* pool;
    Queue* queue;
    int index;
  };

  static WorkerState& Worker() {
    static thread_local WorkerState state = {};
    return state;
  }

  struct WorkerScope {
    explicit WorkerScope(WorkerState state) : outer(std::exchange(Worker(), state)) {}
    ~WorkerScope() { Worker() = outer; }
    WorkerState outer;
  };

  const OpKernelContext* context_;
};

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_EIGEN_POOL_H_
