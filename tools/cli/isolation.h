// Runs code that loads a plugin in a child process, which the plugin is free to crash.

#ifndef OPFORGE_TOOLS_CLI_ISOLATION_H_
#define OPFORGE_TOOLS_CLI_ISOLATION_H_

#include <functional>

#include "opforge/base/errors.h"
#include "tools/cli/command_line.h"

namespace opforge::cli {

// Fails if the child ends before `body` returns. The process must have no other thread yet.
Status RunIsolated(const std::function<ExitCode()>& body, ExitCode* exit_code);

}  // namespace opforge::cli

#endif  // OPFORGE_TOOLS_CLI_ISOLATION_H_
