// Stand-ins for what glibc gained after 2.28, and that ordinary code uses without asking for it.
// `opforge build` links them into a plugin that needs one, and OpForge's wheel has them in a
// library. old_systems.cc lists their names.
//
// Each gets its symbol from an assembler label, as the system's headers may declare the same name
// with other attributes, or redirect it.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A definition of the program's own comes first.
#define STAND_IN(type, symbol, parameters)                                 \
  __attribute__((weak)) type opforge_##symbol parameters __asm__(#symbol); \
  type opforge_##symbol parameters

// Zero says that there may be other threads, which is always safe to assume.
__attribute__((weak)) char opforge_single_threaded __asm__("__libc_single_threaded") = 0;

STAND_IN(int, gettid, (void)) { return (int)syscall(SYS_gettid); }

// On 64-bit systems, glibc's `struct stat` is the kernel's.
#define STAT_FUNCTIONS(suffix)                                                             \
  STAND_IN(int, fstatat##suffix, (int folder, const char* path, void* facts, int flags)) { \
    return (int)syscall(SYS_newfstatat, folder, path, facts, flags);                       \
  }                                                                                        \
  STAND_IN(int, stat##suffix, (const char* path, void* facts)) {                           \
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, facts, 0);                         \
  }                                                                                        \
  STAND_IN(int, lstat##suffix, (const char* path, void* facts)) {                          \
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW);       \
  }                                                                                        \
  STAND_IN(int, fstat##suffix, (int file, void* facts)) {                                  \
    return (int)syscall(SYS_fstat, file, facts);                                           \
  }
STAT_FUNCTIONS()
STAT_FUNCTIONS(64)

// Returns the wall-clock time at which `clock` will reach `deadline`.
static struct timespec OnWallClock(clockid_t clock, const struct timespec* deadline) {
  struct timespec now, wall;
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &wall);
  const long nanoseconds = 1000000000 + wall.tv_nsec + deadline->tv_nsec - now.tv_nsec;
  wall.tv_sec += deadline->tv_sec - now.tv_sec + nanoseconds / 1000000000 - 1;
  wall.tv_nsec = nanoseconds % 1000000000;
  return wall;
}

// Returns the system's own function, or null. `*known` remembers it, with 1 for null.
static void* FromSystem(const char* name, void** known) {
  void* found = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (found == 0) {
    found = dlsym(RTLD_NEXT, name);
    __atomic_store_n(known, found != 0 ? found : (void*)1, __ATOMIC_RELAXED);
  }
  return found == (void*)1 ? 0 : found;
}

// These two use the system's function where there is one, as a change of the date cannot upset it.
STAND_IN(int, pthread_cond_clockwait,
         (pthread_cond_t * condition, pthread_mutex_t* mutex, clockid_t clock,
          const struct timespec* deadline)) {
  static void* known;
  __typeof__(&opforge_pthread_cond_clockwait) own = FromSystem("pthread_cond_clockwait", &known);
  if (own != 0) return own(condition, mutex, clock, deadline);
  const struct timespec wall = OnWallClock(clock, deadline);
  return pthread_cond_timedwait(condition, mutex, &wall);
}

STAND_IN(int, pthread_mutex_clocklock,
         (pthread_mutex_t * mutex, clockid_t clock, const struct timespec* deadline)) {
  static void* known;
  __typeof__(&opforge_pthread_mutex_clocklock) own = FromSystem("pthread_mutex_clocklock", &known);
  if (own != 0) return own(mutex, clock, deadline);
  const struct timespec wall = OnWallClock(clock, deadline);
  return pthread_mutex_timedlock(mutex, &wall);
}

// Since glibc 2.38, the headers redirect these to versions that also read the prefix "0b".
#define STRTO_FUNCTION(type, name)                                            \
  type opforge_old_##name(const char*, char**, int) __asm__(#name);           \
  STAND_IN(type, __isoc23_##name, (const char* text, char** end, int base)) { \
    return opforge_old_##name(text, end, base);                               \
  }
STRTO_FUNCTION(long, strtol)
STRTO_FUNCTION(long long, strtoll)
STRTO_FUNCTION(unsigned long, strtoul)
STRTO_FUNCTION(unsigned long long, strtoull)

#define SCANF_FUNCTION(name)                                                             \
  int opforge_old_##name(const void*, const char*, va_list) __asm__("__isoc99_v" #name); \
  STAND_IN(int, __isoc23_##name, (const void* source, const char* format, ...)) {        \
    va_list targets;                                                                     \
    va_start(targets, format);                                                           \
    const int count = opforge_old_##name(source, format, targets);                       \
    va_end(targets);                                                                     \
    return count;                                                                        \
  }
SCANF_FUNCTION(fscanf)
SCANF_FUNCTION(sscanf)
