#include "loader/files.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>

#include "framework/host/file/read_file.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

std::string LastError() {
  char buffer[128];
  return strerror_r(errno, buffer, sizeof(buffer));
}

int CreateMemoryFile(const std::string& label) {
  // This is MFD_NOEXEC_SEAL. Linux 6.3 and later may require it, and older versions refuse it. It
  // forbids only execve: dlopen can still map the file.
  constexpr unsigned kNotAProgram = 0x8;
  const int descriptor = memfd_create(label.c_str(), MFD_CLOEXEC | kNotAProgram);
  return descriptor < 0 && errno == EINVAL ? memfd_create(label.c_str(), MFD_CLOEXEC) : descriptor;
}

bool IsKnownToDlopen(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

// dlopen returns the old library for a path that it has seen before, and descriptor numbers are
// reused. So a path that dlopen knows is respelt, with a counter encoded as a run of "./" and "/".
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
  if (StartsWith(path, "/") || getcwd(folder, sizeof(folder)) == nullptr) return std::string(path);
  while (StartsWith(path, "./")) path.remove_prefix(2);
  return StrCat(folder, folder[1] == '\0' ? "" : "/", path);
}

Status ReadLibraryFile(const std::string& path, std::string* bytes) {
  Status status = ReadFile(path, bytes, /*limit=*/4096);
  if (status.ok() && StartsWith(*bytes, ELFMAG)) status = ReadFile(path, bytes);
  if (status.ok()) return OkStatus();
  const bool is_wrong_path = status.code() == error::INVALID_ARGUMENT;
  return Status(status.code(),
                StrCat(status.message(), is_wrong_path ? ". Give the path of the .so file." : "."));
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
  // In a debugger, /proc/self would mean the debugger. getpid() may belong to another PID
  // namespace.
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
