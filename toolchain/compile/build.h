// Sources to plugin: the one implementation behind `opforge build` and the C API.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_BUILD_H_
#define OPFORGE_TOOLCHAIN_COMPILE_BUILD_H_

#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {

struct BuildEnvironment {
  std::string include_folder;  // OpForge's installed headers.
  std::string library_folder;  // Its libraries.
  std::string cache_folder;
  std::string cxx;  // As in $CXX; may be empty.
  ShouldStop should_stop;
};

struct BuildResult {
  std::string plugin;    // The requested output, else a file in the cache, named by its content.
  std::string warnings;  // What the compiler printed, now or when the cached result was made.
};

// Compiles the sources for each CPU level in parallel and links them, skipping each step whose
// result is cached.
// `arguments` are as ParseBuildArguments reads them, and only their misuse is an InvalidArgument.
// The output is replaced in one step, and only on success. Safe from many threads and processes.
Status BuildPlugin(const Arguments& arguments, const BuildEnvironment& environment,
                   BuildResult* result);

// Gives the command with which an editor should read each source, whose path is its last word. The
// flags are those of the highest CPU level. Nothing is compiled.
Status ListCompiles(const Arguments& arguments, const BuildEnvironment& environment,
                    std::vector<Arguments>* commands);

// Saves C++ text in the cache, at a path that depends on the text alone, for BuildPlugin to read.
Status SaveSource(const std::string& text, const std::string& cache_folder, std::string* path);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_BUILD_H_
