// The speed of this machine's memory.

#ifndef OPFORGE_CLI_MACHINE_H_
#define OPFORGE_CLI_MACHINE_H_

#include <cstddef>

namespace opforge::cli {

// Returns the bytes per second at which memcpy reads half of `bytes` and writes the other half,
// over and over. A kernel on that much data finds it in the same caches, so this is its ceiling.
double MeasureCopy(size_t bytes, int threads, double seconds);

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_MACHINE_H_
