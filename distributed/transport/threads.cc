#include "distributed/transport/threads.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace opforge::distributed {
namespace {

constexpr std::chrono::seconds kIdleTime{5};  // After which a thread ends.

struct IdleThread {
  std::condition_variable woken;
  std::function<void()> work;
};

struct IdleThreads {
  std::mutex mutex;
  std::vector<IdleThread*> stack;  // The last has the warmest caches.
};

// Never destroyed, as the threads may outlive main().
IdleThreads& Idle() {
  static auto* const idle = new IdleThreads;
  return *idle;
}

void WorkUntilIdle(std::function<void()> work) {
  for (IdleThread self; work != nullptr;) {
    std::exchange(work, nullptr)();
    std::unique_lock lock(Idle().mutex);
    std::vector<IdleThread*>& stack = Idle().stack;
    stack.push_back(&self);
    if (!self.woken.wait_for(lock, kIdleTime, [&] { return self.work != nullptr; }))
      stack.erase(std::find(stack.begin(), stack.end(), &self));
    std::swap(work, self.work);
  }
}

}  // namespace

void RunOnAnotherThread(std::function<void()> work) {
  std::unique_lock lock(Idle().mutex);
  std::vector<IdleThread*>& stack = Idle().stack;
  if (stack.empty()) {
    lock.unlock();
    return std::thread(WorkUntilIdle, std::move(work)).detach();
  }
  stack.back()->work = std::move(work);
  stack.back()->woken.notify_one();
  stack.pop_back();
}

}  // namespace opforge::distributed
