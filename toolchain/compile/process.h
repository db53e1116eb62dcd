// Starting other programs, safely from any thread of any process.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "opforge/base/errors.h"

namespace opforge::toolchain {

using Arguments = std::vector<std::string>;

inline void Append(Arguments* to, const Arguments& more) {
  to->insert(to->end(), more.begin(), more.end());
}

struct ProcessResult {
  bool succeeded = false;
  std::string output;  // stdout and stderr together, then the signal that ended it, if one did.
};

// Says whether to give a build up. It may be empty, and any thread may call it.
using ShouldStop = std::function<bool()>;
inline constexpr std::chrono::milliseconds kStopCheckInterval{20};
inline Status Stopped() { return errors::Cancelled("The build was stopped."); }

struct ProcessOptions {
  Arguments variables;  // As in "NAME=value", in place of this process's own.
  ShouldStop should_stop;
};

// Runs `command`, whose first word is a path, and waits for it. Fails only if it cannot be started,
// or if it is stopped, which ends all the processes that it has started too.
Status RunProcess(const Arguments& command, ProcessResult* result,
                  const ProcessOptions& options = {});

// The executable that a shell would run for `name`.
std::optional<std::string> FindProgram(const std::string& name);

// The value of an environment variable, or "" if it is not set.
std::string Environment(const char* name);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_
