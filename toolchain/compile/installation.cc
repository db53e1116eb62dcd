#include "toolchain/compile/installation.h"

#include "toolchain/compile/files.h"

namespace opforge::toolchain {

Installation::Installation(const std::string& library_path) {
  library_folder = FolderOf(RealPath(library_path).value_or(library_path));
  include_folder = FolderOf(library_folder) + "/include";
  compile_flags = {"-I" + include_folder};
  link_flags = {"-L" + library_folder, "-lopforge", "-Wl,-rpath," + library_folder};
}

}  // namespace opforge::toolchain
