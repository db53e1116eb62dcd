// Running a plugin's static constructors. An exception that left one inside dlopen would end the
// process, so the private copy hides them from the dynamic linker, and they run here.

#ifndef OPFORGE_LOADER_CONSTRUCTORS_H_
#define OPFORGE_LOADER_CONSTRUCTORS_H_

#include "loader/elf_file.h"
#include "opforge/base/status.h"

namespace opforge::host {

// `handle` is dlopen's for the private copy of `elf`. Stops at the first that throws. A message
// speaks of the file as "it".
Status RunConstructors(void* handle, const ElfFile& elf);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_CONSTRUCTORS_H_
