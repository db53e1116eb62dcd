#include "framework/host/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

#include "framework/host/cpu/spin.h"
#include "framework/host/cpu/usable_cpus.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

using Clock = std::chrono::steady_clock;

// Waking a thread costs tens of microseconds, which is more than the gap between the loops of one
// step of a model. So a waiting thread spins for this long before it sleeps.
constexpr std::chrono::microseconds kSpinTime{100};

template <typename Condition>
bool SpinUntil(Condition condition) {
  for (const auto end = Clock::now() + kSpinTime; Clock::now() < end;) {
    for (int i = 0; i < 32; ++i) {
      if (condition()) return true;
      PauseInSpin();
    }
    sched_yield();
  }
  return condition();
}

// The number of forks that lie between the first process and this one.
int ForkDepth() {
  static std::atomic<int> depth = 0;
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth.load(std::memory_order_relaxed);
}

Status DefaultThreadCount(int* count) {
  const char* setting = std::getenv("OPFORGE_NUM_THREADS");
  if (setting != nullptr && *setting != '\0') {
    const std::string_view text = setting;
    if (ParseNumber(text, count) && *count >= 1 && *count <= ThreadPool::kMaxThreads) {
      return OkStatus();
    }
    return errors::InvalidArgument("OPFORGE_NUM_THREADS must be a whole number from 1 to ",
                                   ThreadPool::kMaxThreads, ", but is '", text, "'");
  }
  *count = std::min(CountUsableCpus(), ThreadPool::kMaxThreads);
  return OkStatus();
}

}  // namespace

// The threads and the queue of one process.
class ThreadPool::Workers {
 public:
  struct Ticket {
    Threads::Task task;
    void* state;
    int32_t index;
    std::atomic<int32_t>* unfinished;  // The loop's count of open shares; null for other tasks.
  };

  Workers(int count, Workers* before_fork) : unstarted_(count), before_fork_(before_fork) {}

  int fork_depth() const { return fork_depth_; }

  // Queues `copies` tickets, with indices that count up from `ticket.index`.
  void Push(Ticket ticket, int copies) {
    const auto lock = Lock();
    if (queue_.capacity() < queue_.size() + copies) queue_.reserve(2 * queue_.size() + copies);
    for (int i = 0; i < copies; ++i, ++ticket.index) queue_.push_back(ticket);
    Announce();
    if (unstarted_ > 0) Start();
  }

  // Cancels the shares of a loop that no thread has started, and waits for the shares that are
  // running.
  void Join(std::atomic<int32_t>* unfinished) {
    const auto joined = [&] { return unfinished->load(std::memory_order_acquire) == 0; };
    if (joined()) return;
    auto lock = Lock();
    const auto rest = std::remove_if(queue_.begin(), queue_.end(), [&](const Ticket& ticket) {
      return ticket.unfinished == unfinished;
    });
    *unfinished -= static_cast<int32_t>(queue_.end() - rest);
    queue_.erase(rest, queue_.end());
    lock.unlock();
    if (SpinUntil(joined)) return;
    lock.lock();
    share_done_.wait(lock, joined);
  }

  // Runs queued tickets. With an `owner`, it runs only that owner's tickets and shares of loops.
  void Work(void* owner, const std::atomic<bool>& done, Clock::time_point deadline) {
    auto lock = Lock();
    while (!done.load(std::memory_order_acquire)) {
      const auto found = std::find_if(queue_.rbegin(), queue_.rend(), [&](const Ticket& ticket) {
        return owner == nullptr || ticket.state == owner || ticket.unfinished != nullptr;
      });
      if (found == queue_.rend()) {
        WaitForNews(&lock, deadline);
      } else {
        const Ticket ticket = *found;
        queue_.erase(std::next(found).base());
        lock.unlock();
        ticket.task(ticket.state, ticket.index);
        const bool was_last = ticket.unfinished != nullptr && --*ticket.unfinished == 0;
        lock = Lock();
        if (was_last) share_done_.notify_all();
      }
      if (owner != nullptr && Clock::now() >= deadline) return;
    }
  }

  void Finish(std::atomic<bool>* done) {
    const auto lock = Lock();
    done->store(true, std::memory_order_release);
    Announce();
  }

 private:
  // The lock is held for nanoseconds, so sleeping on it would cost far more than trying again.
  std::unique_lock<std::mutex> Lock() {
    for (int i = 0; i < 100; ++i) {
      if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
      PauseInSpin();
    }
    return std::unique_lock<std::mutex>(mutex_);
  }

  void Announce() {
    news_.fetch_add(1, std::memory_order_relaxed);
    announced_.notify_all();
  }

  void WaitForNews(std::unique_lock<std::mutex>* lock, Clock::time_point deadline) {
    const uint64_t seen = news_.load(std::memory_order_relaxed);
    const auto has_news = [&] { return news_.load(std::memory_order_relaxed) != seen; };
    lock->unlock();
    SpinUntil(has_news);
    *lock = Lock();
    announced_.wait_until(*lock, deadline, has_news);
  }

  // A failure to create a thread is ignored, because callers run any work that no worker takes.
  void Start() noexcept {
    // Signals that are sent to the process go to the program's own threads.
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    for (; unstarted_ > 0; --unstarted_) {
      pthread_t thread;
      if (pthread_create(&thread, nullptr, &WorkForEver, this) == 0) pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  static void* WorkForEver(void* self) {
    pthread_setname_np(pthread_self(), "opforge");
    auto& workers = *static_cast<Workers*>(self);
    // The thread that started this worker may be pinned to one CPU.
    sched_setaffinity(0, sizeof(workers.cpus_), &workers.cpus_);
    workers.Work(nullptr, std::atomic<bool>(false), Clock::time_point::max());
    return nullptr;
  }

  const int fork_depth_ = ForkDepth();
  const cpu_set_t cpus_ = UsableCpus();
  std::mutex mutex_;
  std::condition_variable announced_;
  std::condition_variable share_done_;
  std::atomic<uint64_t> news_ = 0;
  std::vector<Ticket> queue_;
  int unstarted_;
  // The parent process's workers. Their lock may be held by a thread that the fork did not copy, so
  // the object is kept and never touched.
  [[maybe_unused]] Workers* before_fork_;
};

Status ThreadPool::Get(int num_threads, ThreadPool** pool) {
  if (num_threads < 0 || num_threads > kMaxThreads) {
    return errors::InvalidArgument("the number of threads must be from 0 to ", kMaxThreads,
                                   ", but is ", num_threads);
  }
  static std::atomic<ThreadPool*> pools[kMaxThreads + 1];
  *pool = pools[num_threads].load(std::memory_order_acquire);
  if (*pool != nullptr) return OkStatus();

  int size = num_threads;
  if (size == 0) OPFORGE_RETURN_IF_ERROR(DefaultThreadCount(&size));
  auto* made = new ThreadPool(size);
  if (pools[size].compare_exchange_strong(*pool, made)) {
    *pool = made;
  } else {
    delete made;
  }
  pools[num_threads] = *pool;
  return OkStatus();
}

ThreadPool::Workers& ThreadPool::workers() {
  Workers* current = workers_.load(std::memory_order_acquire);
  if (current != nullptr && current->fork_depth() == ForkDepth()) return *current;
  auto* made = new Workers(size_ - 1, current);
  if (workers_.compare_exchange_strong(current, made)) return *made;
  delete made;
  return *current;
}

void ThreadPool::RunTasks(void* pool, int32_t tasks, Threads::Task task, void* state) {
  Workers& workers = static_cast<ThreadPool*>(pool)->workers();
  std::atomic<int32_t> unfinished = tasks - 1;
  workers.Push({task, state, 1, &unfinished}, tasks - 1);
  task(state, 0);
  workers.Join(&unfinished);
}

void ThreadPool::Schedule(Threads::Task task, void* state, int32_t index) {
  workers().Push({task, state, index, nullptr}, 1);
}

bool ThreadPool::Help(void* state, const std::atomic<bool>& done,
                      std::chrono::milliseconds patience) {
  workers().Work(state, done, Clock::now() + patience);
  return done.load(std::memory_order_acquire);
}

void ThreadPool::Finish(std::atomic<bool>* done) { workers().Finish(done); }

}  // namespace opforge::host
