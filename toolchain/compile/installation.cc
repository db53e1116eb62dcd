#include "toolchain/compile/installation.h"

#include "toolchain/compile/files.h"

namespace opforge::toolchain {

Installation::Installation(const std::string& library_path) {
  library_folder = FolderOf(RealPath(library_path).value_or(library_path));
  include_folder = FolderOf(library_folder) + "/include";
  compile_flags = {"-I" + include_folder};
  // -Wl would split the path at each comma.
  link_flags = {"-L" + library_folder, "-lopforge", "-Xlinker", "-rpath=" + library_folder};
}

}  // namespace opforge::toolchain
