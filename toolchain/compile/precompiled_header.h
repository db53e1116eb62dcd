// Precompiled headers, one in the cache for each header and set of flags.
//
// Making one takes several times as long as a compile, so by default no build waits for it. The
// second compile that could have used it starts a detached, low-priority compiler, and the first
// build to find that compiler's output stores it.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PRECOMPILED_HEADER_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PRECOMPILED_HEADER_H_

#include <optional>
#include <string>
#include <vector>

#include "toolchain/compile/step.h"

namespace opforge::toolchain {

struct PrecompiledHeader {
  std::string path;                // For -include.
  std::vector<Dependency> inputs;  // The files in it, which the compiler will no longer report.
};

// The precompiled `header`, if it is ready. With PchMode::kOn it is made now. There is no error to
// report: whatever is wrong will show when the source is compiled without it.
std::optional<PrecompiledHeader> FindPrecompiledHeader(const BuildContext& context,
                                                       const std::string& header);

// Notes that a compile went without `header`, and starts making it if that has happened before.
void RequestPrecompiledHeader(const BuildContext& context, const std::string& header);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PRECOMPILED_HEADER_H_
