// Where an installed OpForge keeps its files, and the flags that lead a compiler to them.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_INSTALLATION_H_
#define OPFORGE_TOOLCHAIN_COMPILE_INSTALLATION_H_

#include <string>

#include "toolchain/compile/process.h"

namespace opforge::toolchain {

struct Installation {
  // From the path of libopforge.so, so that the tree works wherever it is moved.
  explicit Installation(const std::string& library_path);

  std::string library_folder;
  std::string include_folder;
  Arguments compile_flags;  // For a plugin or a program.
  Arguments link_flags;     // For a program: a plugin links nothing.
};

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_INSTALLATION_H_
