// The CPU levels that a build compiles for. Each gets a whole image of the plugin.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_CPU_TARGETS_H_
#define OPFORGE_TOOLCHAIN_COMPILE_CPU_TARGETS_H_

#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "toolchain/compile/compiler.h"
#include "toolchain/compile/request.h"

namespace opforge::toolchain {

struct CpuTarget {
  std::string name;
  Arguments flags;  // They go before the user's, which may add to them.
};

// Gives the targets that `--cpu` names, from the lowest. Without that option they are the baseline
// and this machine's level, unless the user's flags or compiler have chosen a CPU already.
Status ChooseCpuTargets(const BuildRequest& request, const Compiler& compiler,
                        std::vector<CpuTarget>* targets);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_CPU_TARGETS_H_
