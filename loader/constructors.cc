#include "loader/constructors.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// glibc gives a constructor the arguments of main, which the runtimes of Go and Rust rely on.
using Constructor = void (*)(int argc, char** argv, char** environment);

int program_argc = 0;
char** program_argv = nullptr;

__attribute__((constructor(101))) void KeepArguments(int argc, char** argv) {
  program_argc = argc;
  program_argv = argv;
}

}  // namespace

Status RunConstructors(void* handle, const ElfFile& elf) {
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
    return errors::Internal("the dynamic linker does not say where it is mapped.");
  }
  const Span<Constructor> constructors(
      reinterpret_cast<const Constructor*>(map->l_addr + elf.constructors.address),
      elf.constructors.count);
  const Status status = Status::Adopt(detail::Guard([&] {
    for (const Constructor constructor : constructors) {
      constructor(program_argc, program_argv, environ);
    }
    return OkStatus();
  }));
  return errors::InContext(status, "one of its static constructors failed");
}

}  // namespace opforge::host
