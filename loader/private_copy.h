// The bytes that are handed to dlopen in a plugin's place.

#ifndef OPFORGE_LOADER_PRIVATE_COPY_H_
#define OPFORGE_LOADER_PRIVATE_COPY_H_

#include <string>
#include <string_view>

#include "loader/elf_file.h"

namespace opforge::host {

// Returns `bytes`, which `elf` was read from, changed so that the plugin uses its own definitions:
// - GNU unique symbols become weak. Otherwise a static in an inline function or a template would be
//   shared with every other plugin, and with this plugin's earlier versions.
// - The plugin's C++ code, and every symbol that involves the SDK or the libraries that come with
//   the SDK, bind to the plugin itself. Otherwise a program or a framework that exports the same
//   names would win.
// The plugin's static constructors are hidden, and left to RunConstructors.
std::string MakePrivateCopy(std::string_view bytes, const ElfFile& elf);

// A copy is not in the plugin's folder, so its $ORIGIN finds nothing. This function makes a stub
// library that has no code and the same dependencies, with `folder` for $ORIGIN. Once the stub is
// open, the copy finds its dependencies already loaded. `file` is the plugin's file, and `image`
// the image in it that is copied. Only the file's own search path counts, because patchelf and
// CMake do not update the other images. The result is empty if the copy needs no stub.
std::string MakeDependencyStub(const ElfFile& file, const ElfFile& image, std::string_view folder);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_PRIVATE_COPY_H_
