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
  std::string watch_folder;
  std::string stand_ins;  // The path of old_glibc.c.
  ShouldStop should_stop;
  std::string cpu_level;  // Empty if the user's own flags chose the CPU.
  bool is_first_level = true;

  // For the message of a failure. The level matters only if the first one did not fail too.
  std::string ForLevel() const { return is_first_level ? "" : " for " + cpu_level; }

  // The key of a step that `words` describe: they, the compiler, and what else shapes the output.
  Arguments KeyOf(const Arguments& words) const;
  CacheEntry EntryFor(const Arguments& key) const { return {cache_folder, key, should_stop}; }
};

struct Step {
  std::string what;  // Opens the error if the compiler fails.
  Arguments command;
  std::string first_input;  // A file that the command must read.
};

// Runs the step's command with "-o made->file", and gives `made` its messages and its inputs.
Status RunStep(const BuildContext& context, const CacheEntry& entry, const Step& step,
               NewArtifact* made);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_STEP_H_
