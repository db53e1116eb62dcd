// Starting other programs, safely from any thread of any process.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_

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

// Runs `command`, whose first word is a path, and waits for it. Fails only if it cannot be started.
Status RunProcess(const Arguments& command, ProcessResult* result);

// The executable that a shell would run for `name`.
std::optional<std::string> FindProgram(const std::string& name);

// The value of an environment variable, or "" if it is not set.
std::string Environment(const char* name);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PROCESS_H_
