// Running a plugin's static constructors. An exception from a constructor inside dlopen would end
// the process. So the private copy hides the constructors from the dynamic linker, and they run
// here.

#ifndef OPFORGE_LOADER_CONSTRUCTORS_H_
#define OPFORGE_LOADER_CONSTRUCTORS_H_

#include "loader/elf_file.h"
#include "opforge/base/status.h"

namespace opforge::host {

// Runs the constructors, and stops at the first one that throws. `handle` is the dlopen handle of
// the private copy of `elf`. An error message calls the file "it".
Status RunConstructors(void* handle, const ElfFile& elf);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_CONSTRUCTORS_H_
