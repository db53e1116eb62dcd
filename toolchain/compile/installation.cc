#include "toolchain/compile/installation.h"

#include <climits>
#include <cstdlib>

#include "toolchain/compile/files.h"

namespace opforge::toolchain {

Installation::Installation(const std::string& library_path) {
  char real_path[PATH_MAX];
  library_folder = FolderOf(realpath(library_path.c_str(), real_path) ? real_path : library_path);
  include_folder = FolderOf(library_folder) + "/include";
  compile_flags = {"-I" + include_folder};
  link_flags = {"-L" + library_folder, "-lopforge", "-Wl,-rpath," + library_folder};
}

}  // namespace opforge::toolchain
