// `auditwheel repair` copies a plugin's dependencies into its wheel, and gives "libx.so.1" a name
// such as "libx-0a1b2c3d.so.1.2". It changes the file's own list of dependencies to match, but does
// not know of the other images in the file. The loader makes the same change to those images.

#ifndef OPFORGE_LOADER_RENAMED_DEPENDENCIES_H_
#define OPFORGE_LOADER_RENAMED_DEPENDENCIES_H_

#include <string>
#include <string_view>

#include "loader/elf_file.h"

namespace opforge::host {

// Returns `bytes`, which `image` was read from, with the names that `file` has for its
// dependencies. The result is empty if it has those names already.
std::string WithRenamedDependencies(std::string_view bytes, const ElfFile& image,
                                    const ElfFile& file);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_RENAMED_DEPENDENCIES_H_
