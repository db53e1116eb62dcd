// A library that the build preloads into the compiler and into all that the compiler starts. It
// logs each path that they look at, found or not, so that the cache knows all that a result depends
// on.
//
// A record in the file $OPFORGE_WATCH_LOG is a letter, a path and a zero byte. The letter is r for
// a file that was read or looked for, w for one that was written, d for a folder that was listed,
// and x for a program. A relative path is relative to $OPFORGE_WATCH_FOLDER.
//
// No header that declares the wrapped functions is included: some rename them, or inline them.

#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

long syscall(long number, ...);
char* getenv(const char* name);
int snprintf(char* text, size_t size, const char* format, ...);

#define NEXT_LIBRARY ((void*)-1L)  // RTLD_NEXT.

// Copied at the start, as a program may change its environment.
static char log_path[PATH_MAX];
static char build_folder[PATH_MAX];

// Writes the folder that a relative path starts from, with a slash, and returns its length.
static size_t PrefixFor(int folder, char* prefix) {
  long size = 0;
  if (folder == AT_FDCWD) {
    size = syscall(SYS_getcwd, prefix, PATH_MAX) - 1;
    if (size <= 0 || strcmp(prefix, build_folder) == 0) return 0;
  } else {
    char link[32];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", folder);
    size = syscall(SYS_readlinkat, AT_FDCWD, link, prefix, PATH_MAX - 1);
    if (size <= 0) return 0;
  }
  prefix[size] = '/';
  return size + 1;
}

// The log is opened for each record, since programs close and reuse descriptors as they please.
static void Log(char kind, int folder, const char* path) {
  if (log_path[0] == '\0' || path == NULL || path[0] == '\0' || strlen(path) >= PATH_MAX) return;
  const int callers_errno = errno;
  char record[2 * PATH_MAX + 2];
  record[0] = kind;
  const size_t start = 1 + (path[0] == '/' ? 0 : PrefixFor(folder, record + 1));
  memcpy(record + start, path, strlen(path) + 1);
  const long log = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log >= 0) {
    syscall(SYS_write, log, record, start + strlen(path) + 1);
    syscall(SYS_close, log);
  }
  errno = callers_errno;
}

__attribute__((constructor)) static void Start(void) {
  const char *log = getenv("OPFORGE_WATCH_LOG"), *folder = getenv("OPFORGE_WATCH_FOLDER");
  if (log == NULL || folder == NULL) return;
  snprintf(log_path, sizeof(log_path), "%s", log);
  snprintf(build_folder, sizeof(build_folder), "%s", folder);
  Log('x', AT_FDCWD, (const char*)getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
}

static char KindForFlags(int flags) { return (flags & O_ACCMODE) == O_RDONLY ? 'r' : 'w'; }
static char KindForMode(const char* mode) {
  return mode[0] == 'r' && !strchr(mode, '+') ? 'r' : 'w';
}

// Logs `path`, and returns what the C library's function `next` returns for these arguments.
#define FORWARD(kind, folder, next, ...)                                 \
  static __typeof__(next)* function;                                     \
  if (function == NULL) *(void**)&function = dlsym(NEXT_LIBRARY, #next); \
  Log(kind, folder, path);                                               \
  return function(__VA_ARGS__)

// Sets `mode` to the last argument of open, which is there only for a new file.
#define READ_MODE                                                                              \
  va_list rest;                                                                                \
  va_start(rest, flags);                                                                       \
  const unsigned mode =                                                                        \
      (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, unsigned) : 0; \
  va_end(rest)

// Each of these has a second name that ends in 64. Those that start with underscores are what
// fortified programs call, and programs that were built before glibc 2.33.
#define WRAP_FILE_FUNCTIONS(n)                                                                     \
  int open##n(const char* path, int flags, ...) {                                                  \
    READ_MODE;                                                                                     \
    FORWARD(KindForFlags(flags), AT_FDCWD, open##n, path, flags, mode);                            \
  }                                                                                                \
  int openat##n(int at, const char* path, int flags, ...) {                                        \
    READ_MODE;                                                                                     \
    FORWARD(KindForFlags(flags), at, openat##n, at, path, flags, mode);                            \
  }                                                                                                \
  int __open##n##_2(const char* path, int flags) { return open##n(path, flags); }                  \
  int __openat##n##_2(int at, const char* path, int flags) { return openat##n(at, path, flags); }  \
  void* fopen##n(const char* path, const char* mode) {                                             \
    FORWARD(KindForMode(mode), AT_FDCWD, fopen##n, path, mode);                                    \
  }                                                                                                \
  int fstatat##n(int at, const char* path, void* info, int flags) {                                \
    Log('r', at, path);                                                                            \
    return (int)syscall(SYS_newfstatat, at, path, info, flags);                                    \
  }                                                                                                \
  int stat##n(const char* path, void* info) { return fstatat##n(AT_FDCWD, path, info, 0); }        \
  int lstat##n(const char* path, void* info) {                                                     \
    return fstatat##n(AT_FDCWD, path, info, AT_SYMLINK_NOFOLLOW);                                  \
  }                                                                                                \
  int __xstat##n(UNUSED int version, const char* path, void* info) { return stat##n(path, info); } \
  int __lxstat##n(UNUSED int version, const char* path, void* info) {                              \
    return lstat##n(path, info);                                                                   \
  }                                                                                                \
  int __fxstatat##n(UNUSED int version, int at, const char* path, void* info, int flags) {         \
    return fstatat##n(at, path, info, flags);                                                      \
  }

#define UNUSED __attribute__((unused))

#ifdef __clang__
#pragma clang diagnostic ignored "-Wbuiltin-requires-header"
#endif

// NOLINTBEGIN(bugprone-reserved-identifier)
WRAP_FILE_FUNCTIONS()
WRAP_FILE_FUNCTIONS(64)

char* __realpath_chk(const char* path, char* resolved, size_t size) {
  FORWARD('r', AT_FDCWD, __realpath_chk, path, resolved, size);
}
// NOLINTEND(bugprone-reserved-identifier)

char* realpath(const char* path, char* resolved) {
  return __realpath_chk(path, resolved, PATH_MAX);
}

int statx(int at, const char* path, int flags, unsigned mask, void* info) {
  FORWARD('r', at, statx, at, path, flags, mask, info);
}

int access(const char* path, int mode) { FORWARD('r', AT_FDCWD, access, path, mode); }

int faccessat(int at, const char* path, int mode, int flags) {
  FORWARD('r', at, faccessat, at, path, mode, flags);
}

void* opendir(const char* path) { FORWARD('d', AT_FDCWD, opendir, path); }

int rename(const char* from, const char* path) { FORWARD('w', AT_FDCWD, rename, from, path); }
