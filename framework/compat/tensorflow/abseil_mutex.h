// Abseil's locks and signals.

#ifndef OPFORGE_COMPAT_ABSEIL_MUTEX_H_
#define OPFORGE_COMPAT_ABSEIL_MUTEX_H_

#include <condition_variable>
#include <functional>
#include <mutex>

#include "opforge/compat/abseil.h"
#include "opforge/compat/mutex.h"

namespace absl {
inline namespace opforge_compat {

using std::call_once;
using std::once_flag;
using ::tensorflow::BlockingCounter;
using ::tensorflow::Notification;

// A condition to wait for, which may change only under the mutex. It borrows its arguments.
class Condition : public std::function<bool()> {
 public:
  explicit Condition(const bool* flag) : function([flag] { return *flag; }) {}
  template <typename Predicate>
  explicit Condition(const Predicate* holds) : function([holds] { return (*holds)(); }) {}
  template <typename Result, typename Parameter, typename T>
  Condition(Result (*holds)(Parameter), T* argument) : function([=] { return holds(argument); }) {}
  template <typename T, typename Method, typename Class>
  Condition(T* object, Method Class::*holds) : function([=] { return (object->*holds)(); }) {}
};

// Unlike in Abseil, reader locks are exclusive too.
class Mutex {
 public:
  void Lock() { mutex_.lock(); }
  bool TryLock() { return mutex_.try_lock(); }
  void Unlock() {
    changed_.notify_all();
    mutex_.unlock();
  }
  void ReaderLock() { Lock(); }
  void ReaderUnlock() { Unlock(); }
  void WriterLock() { Lock(); }
  void WriterUnlock() { Unlock(); }
  void AssertHeld() const {}

  void Await(const Condition& condition) {
    changed_.notify_all();
    std::unique_lock<std::mutex> lock(mutex_, std::adopt_lock);
    changed_.wait(lock, condition);
    lock.release();
  }
  void LockWhen(const Condition& condition) {
    Lock();
    Await(condition);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

class MutexLock {
 public:
  explicit MutexLock(Mutex* mutex) : mutex_(mutex) { mutex_->Lock(); }
  explicit MutexLock(Mutex& mutex) : MutexLock(&mutex) {}
  MutexLock(Mutex* mutex, const Condition& condition) : MutexLock(mutex) {
    mutex->Await(condition);
  }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() { mutex_->Unlock(); }

 private:
  Mutex* mutex_;
};

using ReaderMutexLock = MutexLock;
using WriterMutexLock = MutexLock;

}  // namespace opforge_compat
}  // namespace absl

#endif  // OPFORGE_COMPAT_ABSEIL_MUTEX_H_
