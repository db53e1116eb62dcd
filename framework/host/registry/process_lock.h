// ProcessLock: the locks of the registry and the loader, which are always unlocked in a forked
// child.

#ifndef OPFORGE_FRAMEWORK_HOST_REGISTRY_PROCESS_LOCK_H_
#define OPFORGE_FRAMEWORK_HOST_REGISTRY_PROCESS_LOCK_H_

namespace opforge::host {

// Holds one of two process-wide locks while it lives. A thread may take a lock that it holds, as a
// plugin's static constructors may call back into the host. fork() waits for both.
class ProcessLock {
 public:
  // A thread that needs both takes them in this order.
  enum Which {
    kDynamicLinker,  // Held around dlopen, during which the process must not fork.
    kRegistries,     // Held briefly, and never while a plugin's code runs.
  };

  explicit ProcessLock(Which which);
  ~ProcessLock();
  ProcessLock(const ProcessLock&) = delete;
  ProcessLock& operator=(const ProcessLock&) = delete;

 private:
  const Which which_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_REGISTRY_PROCESS_LOCK_H_
