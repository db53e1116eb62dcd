// Lets a program that was linked against glibc 2.34 or later start on an older one. Such a program
// passes no function that runs its constructors, and an older glibc then runs none.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

typedef void Constructor(int argc, char** argv, char** environment);
typedef int Start(void* main, int argc, char** argv, Constructor* init, void* fini,
                  void* loader_fini, void* stack_end);

static void RunConstructors(int argc, char** argv, char** environment) {
  const struct link_map* program = _r_debug.r_map;
  Constructor** array = NULL;
  size_t count = 0;
  for (const ElfW(Dyn)* entry = program->l_ld; entry->d_tag != DT_NULL; ++entry) {
    void* address = (void*)(program->l_addr + entry->d_un.d_ptr);
    if (entry->d_tag == DT_INIT) ((Constructor*)address)(argc, argv, environment);
    if (entry->d_tag == DT_INIT_ARRAY) array = address;
    if (entry->d_tag == DT_INIT_ARRAYSZ) count = entry->d_un.d_val / sizeof(*array);
  }
  for (size_t i = 0; array != NULL && i < count; ++i) array[i](argc, argv, environment);
}

Start StartProgram __asm__("__libc_start_main");

int StartProgram(void* main, int argc, char** argv, Constructor* init, void* fini,
                 void* loader_fini, void* stack_end) {
  Start* start = (Start*)dlsym(RTLD_NEXT, "__libc_start_main");
  return start(main, argc, argv, init != NULL ? init : RunConstructors, fini, loader_fini,
               stack_end);
}
