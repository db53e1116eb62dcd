// Learns all that a run of the compiler depends on, through the library in toolchain/watch. A list
// of included files would miss what was looked for and not found, and what a wrapper script runs.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_WATCH_H_
#define OPFORGE_TOOLCHAIN_COMPILE_WATCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "toolchain/compile/dependency.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {

inline constexpr char kWatchLibrary[] = "libopforge_watch.so";

// Makes an empty log, and gives the environment variables with which a command writes to it.
// `watch_folder` holds kWatchLibrary.
Status StartWatching(const std::string& watch_folder, const std::string& log, Arguments* variables);

// What the log shows a command to depend on, less what the command wrote and what lies in the
// folder `ignored`. Gives nothing if a file changed after `started`, or if the command was not seen
// to read `witness`, as when the compiler is linked statically or hands its work to a server.
std::optional<std::vector<Dependency>> ReadWatchLog(const std::string& log,
                                                    const std::string& witness,
                                                    const std::string& ignored, int64_t started);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_WATCH_H_
