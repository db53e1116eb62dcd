// Locks and signals under TensorFlow's names.

#ifndef OPFORGE_COMPAT_MUTEX_H_
#define OPFORGE_COMPAT_MUTEX_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <shared_mutex>

namespace tensorflow {

enum LinkerInitialized { LINKER_INITIALIZED };

class mutex : public std::shared_mutex {
 public:
  mutex() = default;
  explicit mutex(LinkerInitialized /*unused*/) {}
};

using mutex_lock = std::unique_lock<mutex>;
using tf_shared_lock = std::shared_lock<mutex>;
using condition_variable = std::condition_variable_any;

// Wait returns once DecrementCount has been called `count` times.
class BlockingCounter {
 public:
  explicit BlockingCounter(int count) : count_(count) {}

  void DecrementCount() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (--count_ == 0) done_.notify_all();
  }
  void Wait() const {
    std::unique_lock<std::mutex> lock(mutex_);
    while (count_ > 0) done_.wait(lock);
  }
  template <typename Duration>
  bool WaitFor(Duration patience) const {
    std::unique_lock<std::mutex> lock(mutex_);
    return done_.wait_for(lock, patience, [&] { return count_ <= 0; });
  }

 protected:
  bool IsDone() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return count_ <= 0;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable done_;
  int count_;
};

class Notification : private BlockingCounter {
 public:
  Notification() : BlockingCounter(1) {}

  void Notify() { DecrementCount(); }
  bool HasBeenNotified() const { return IsDone(); }
  void WaitForNotification() const { Wait(); }
};

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_MUTEX_H_
