// Runs code that loads a plugin in a child process, which the plugin is free to crash.

#ifndef OPFORGE_CLI_ISOLATION_H_
#define OPFORGE_CLI_ISOLATION_H_

#include <sys/mman.h>

#include <functional>
#include <new>

#include "cli/command_line.h"
#include "opforge/base/errors.h"

namespace opforge::cli {

// A value of a plain type that a child process can set for its parent. It starts as zeros.
template <typename T>
class SharedWithChildren {
 public:
  SharedWithChildren()
      : memory_(
            mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (memory_ == MAP_FAILED) throw std::bad_alloc();
  }
  SharedWithChildren(const SharedWithChildren&) = delete;
  SharedWithChildren& operator=(const SharedWithChildren&) = delete;
  ~SharedWithChildren() { munmap(memory_, sizeof(T)); }

  T& operator*() const { return *static_cast<T*>(memory_); }

 private:
  void* memory_;
};

// Fails if the child ends before `body` returns. The process must have no other thread yet.
Status RunIsolated(const std::function<ExitCode()>& body, ExitCode* exit_code);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_ISOLATION_H_
