// One run of the compiler, whose output goes into a cache entry.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_STEP_H_
#define OPFORGE_TOOLCHAIN_COMPILE_STEP_H_

#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "toolchain/compile/cache.h"
#include "toolchain/compile/compiler.h"
#include "toolchain/compile/request.h"

namespace opforge::toolchain {

// What the steps of a build for one CPU level share.
struct BuildContext {
  BuildRequest request;
  Compiler compiler;
  Compiler nvcc;  // Set only if there is a CUDA source.
  std::string cache_folder;
  std::string cpu_level;  // Empty if the user's own flags chose the CPU.
  bool is_first_level = true;

  // For the message of a failure. The level matters only if the first one did not fail too.
  std::string ForLevel() const { return is_first_level ? "" : " for " + cpu_level; }

  // The key of a step that `words` describe: they, the compiler, and what else shapes the output.
  Arguments KeyOf(const Arguments& words) const;

  // `headers`, and the paths at which a new file would be found in place of one of them.
  std::vector<std::string> WithShadows(std::vector<std::string> headers,
                                       const std::string& source) const;
};

// Runs `compiler` with `flags` and "-o made->file", and gives `made` its messages. If the flags
// make it write DependencyFileOf(*made), the files named there are added to made->inputs.
// `what` opens the error if the compiler fails.
Status RunCompiler(const Compiler& compiler, const CacheEntry& entry, const std::string& what,
                   const Arguments& flags, NewArtifact* made);

inline std::string DependencyFileOf(const NewArtifact& made) { return made.file + ".d"; }

// Moves the names in that file to made->inputs.
void TakeDependencyFile(NewArtifact* made);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_STEP_H_
