// The user's C++ compiler, found and identified without running it.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_COMPILER_H_
#define OPFORGE_TOOLCHAIN_COMPILE_COMPILER_H_

#include <string>

#include "opforge/base/errors.h"
#include "toolchain/compile/process.h"

namespace opforge::toolchain {

struct Compiler {
  Arguments With(const Arguments& flags) const {
    Arguments whole = command;
    Append(&whole, flags);
    return whole;
  }

  Arguments command;
  // Its command, and the environment variables that make it read other files.
  Arguments identity;
  bool is_clang = false;
};

// `cxx` is as in $CXX: a program, perhaps with a launcher before it and flags after it. If it is
// empty, the first of c++, g++ and clang++ on PATH is taken.
//
// `target` is empty, or another kind of machine, as in "aarch64". Then `cxx` is used only if it is
// clang or has the machine in its name, and otherwise Debian's cross compiler is.
Status FindCompiler(const std::string& cxx, const std::string& target, Compiler* compiler);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_COMPILER_H_
