// The bytes that are handed to dlopen in a plugin's place.

#ifndef OPFORGE_LOADER_PRIVATE_COPY_H_
#define OPFORGE_LOADER_PRIVATE_COPY_H_

#include <string>
#include <string_view>

#include "loader/elf_file.h"

namespace opforge::host {

// `bytes`, which `elf` was read from, changed so that the plugin keeps to its own definitions:
// - GNU unique symbols become weak. Else a static in an inline function or a template would be
//   shared with every other plugin, and with this one's earlier versions.
// - Its C++ code, and all that involves the SDK or the libraries that come with it, bind to the
//   plugin itself. Else a program or a framework that exports the same names would win.
// Its static constructors are hidden, and left to RunConstructors.
std::string MakePrivateCopy(std::string_view bytes, const ElfFile& elf);

// A copy is not in the plugin's folder, so its $ORIGIN finds nothing. This makes a library with no
// code that has the same dependencies, with `folder` for $ORIGIN: once it is open, the copy finds
// them loaded. `file` is the plugin's file, and `image` the image in it that is
// copied. Only the file's own search path counts, as patchelf and CMake change no other. The result
// is empty if the copy needs no such help.
std::string MakeDependencyStub(const ElfFile& file, const ElfFile& image, std::string_view folder);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_PRIVATE_COPY_H_
