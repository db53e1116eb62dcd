// ThreadPool: the host's own threads, for loops inside kernels and for branches of a graph.

#ifndef OPFORGE_FRAMEWORK_HOST_THREAD_POOL_H_
#define OPFORGE_FRAMEWORK_HOST_THREAD_POOL_H_

#include <atomic>
#include <chrono>
#include <cstdint>

#include "opforge/base/status.h"

namespace opforge::host {

// The threads that a kernel call may use: a pool's, or a framework's.
struct Threads {
  using Task = void (*)(void* state, int32_t index);

  int32_t count = 1;
  // Calls `task` for index 0, and for each other index below `tasks` for which a thread is
  // available. Returns when all those calls have returned.
  void (*run)(void* user, int32_t tasks, Task task, void* state) = nullptr;
  void* user = nullptr;
};

// A pool is never destroyed. Its threads start when they are first needed, and again after a fork.
class ThreadPool {
 public:
  static constexpr int kMaxThreads = 1024;

  // Gives the pool with this many threads, counting the caller's. 0 means OPFORGE_NUM_THREADS, or
  // else the number of CPUs that the process may use.
  static Status Get(int num_threads, ThreadPool** pool);

  Threads threads() { return {size_, &RunTasks, this}; }

  // Allocates what Help and Finish need, so that they cannot throw.
  void Prepare() { workers(); }

  // Queues `task(state, index)`, which a worker or Help(state) will run.
  void Schedule(Threads::Task task, void* state, int32_t index);

  // Runs the tasks that were scheduled with `state`, and joins in other threads' loops, until
  // Finish(done) is called or `patience` runs out. Returns `done`.
  bool Help(void* state, const std::atomic<bool>& done, std::chrono::milliseconds patience);
  // Sets `done` and does not touch it afterwards, so its owner may destroy it at once.
  void Finish(std::atomic<bool>* done);

 private:
  class Workers;

  explicit ThreadPool(int size) : size_(size) {}

  static void RunTasks(void* pool, int32_t tasks, Threads::Task task, void* state);
  Workers& workers();

  const int size_;
  std::atomic<Workers*> workers_ = nullptr;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_THREAD_POOL_H_
