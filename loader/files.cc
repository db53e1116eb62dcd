#include "loader/files.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>

#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

std::string LastError() {
  char buffer[128];
  return strerror_r(errno, buffer, sizeof(buffer));
}

struct ScopedDescriptor {
  ~ScopedDescriptor() { close(descriptor); }
  int descriptor;
};

// Reads on until `bytes` has `size` of them, or the file ends.
Status ReadUpTo(int descriptor, size_t size, std::string* bytes) {
  size_t done = bytes->size();
  bytes->resize(std::max(done, size));
  while (done < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, &(*bytes)[done], size - done));
    if (count < 0) return errors::DataLoss("it cannot be read: ", LastError(), ".");
    if (count == 0) break;
    done += count;
  }
  bytes->resize(done);
  return OkStatus();
}

int CreateMemoryFile(const std::string& label) {
  // MFD_NOEXEC_SEAL, which Linux may insist on since 6.3, and refuses before that. It forbids only
  // execve: dlopen can still map the file.
  constexpr unsigned kNotAProgram = 0x8;
  const int descriptor = memfd_create(label.c_str(), MFD_CLOEXEC | kNotAProgram);
  return descriptor < 0 && errno == EINVAL ? memfd_create(label.c_str(), MFD_CLOEXEC) : descriptor;
}

bool IsKnownToDlopen(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

// dlopen answers a path that it has seen with the library that was there then, and descriptors'
// numbers are used again. So a path that is taken is spelt anew, with a number in "./" and "/".
std::string UnusedPath(const std::string& folder, int descriptor) {
  static std::atomic<uint64_t> spellings = 0;
  std::string path = StrCat(folder, descriptor);
  while (IsKnownToDlopen(path)) {
    path = folder;
    for (uint64_t bits = ++spellings; bits != 0; bits >>= 1) path += (bits & 1) != 0 ? "./" : "/";
    StrAppend(&path, descriptor);
  }
  return path;
}

}  // namespace

std::string AbsolutePath(std::string_view path) {
  char folder[PATH_MAX];
  if (path.substr(0, 1) == "/" || getcwd(folder, sizeof(folder)) == nullptr)
    return std::string(path);
  while (path.substr(0, 2) == "./") path.remove_prefix(2);
  return StrCat(folder, folder[1] == '\0' ? "" : "/", path);
}

Status ReadLibraryFile(const std::string& path, std::string* bytes) {
  if (path.find('\0') != path.npos) return errors::InvalidArgument("its path holds a zero byte.");
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (descriptor < 0) {
    if (errno == ENOENT || errno == ENOTDIR) return errors::NotFound("there is no such file.");
    const error::Code code = errno == EACCES ? error::PERMISSION_DENIED : error::UNAVAILABLE;
    return Status(code, StrCat("it cannot be opened: ", LastError(), "."));
  }
  const ScopedDescriptor closer = {descriptor};
  struct stat info = {};
  if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
    return errors::InvalidArgument("it is ",
                                   S_ISDIR(info.st_mode) ? "a folder" : "a pipe or a device",
                                   ", not a shared library. Give the path of the .so file.");
  }
  bytes->clear();
  OPFORGE_RETURN_IF_ERROR(ReadUpTo(descriptor, 4096, bytes));
  if (bytes->compare(0, SELFMAG, ELFMAG) != 0) return OkStatus();
  return ReadUpTo(descriptor, info.st_size, bytes);
}

Status MemoryFile::Create(std::string_view label, std::string_view bytes) {
  const auto failure = [] {
    return errors::ResourceExhausted("no copy of it can be made in memory: ", LastError(), ".");
  };
  Close();
  descriptor_ = CreateMemoryFile(std::string(label.substr(0, 200)));
  struct stat info = {};
  if (descriptor_ < 0 || fstat(descriptor_, &info) != 0) return failure();
  device_ = info.st_dev;
  inode_ = info.st_ino;
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) return failure();
    bytes.remove_prefix(count);
  }
  // To a debugger /proc/self is the debugger, and getpid() may count in another namespace.
  char pid[32] = {};
  if (readlink("/proc/self", pid, sizeof(pid) - 1) < 0) {
    return errors::FailedPrecondition("plugins are loaded through /proc, which is not mounted.");
  }
  path_ = UnusedPath(StrCat("/proc/", pid, "/fd/"), descriptor_);
  return OkStatus();
}

void MemoryFile::Close() {
  // A program that closes all its descriptors, as a daemon does, may have reused the number.
  struct stat info = {};
  if (descriptor_ >= 0 && fstat(descriptor_, &info) == 0 && info.st_dev == device_ &&
      info.st_ino == inode_) {
    close(descriptor_);
  }
  descriptor_ = -1;
}

}  // namespace opforge::host
