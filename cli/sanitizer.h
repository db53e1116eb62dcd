// AddressSanitizer's runtime must be in a process from its start, so a plugin cannot bring it in.

#ifndef OPFORGE_CLI_SANITIZER_H_
#define OPFORGE_CLI_SANITIZER_H_

#include <string>
#include <vector>

namespace opforge::cli {

// If one of the plugins needs that runtime and this process lacks it, executes the same command
// line again with it preloaded. Otherwise returns.
void RestartWithSanitizerIfNeeded(const std::vector<std::string>& plugins, char** argv);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_SANITIZER_H_
