#include "toolchain/compile/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <ctime>

namespace opforge::toolchain {
namespace {

// These two return 0 or an errno.
int MakeFolder(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return 0;
  if (errno != ENOENT || FolderOf(path) == path) return errno;
  if (const int error = MakeFolder(FolderOf(path))) return error;
  return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? 0 : errno;
}

int WriteNewFile(const std::string& path, std::string_view content, int mode) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0) return errno;
  int error = 0;
  while (!content.empty() && error == 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, content.data(), content.size()));
    if (count < 0) error = errno;
    if (count > 0) content.remove_prefix(count);
  }
  return close(fd) != 0 && error == 0 ? errno : error;
}

}  // namespace

std::optional<std::string> ReadFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return std::nullopt;
  std::optional<std::string> content;
  if (struct stat info; fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) {
    content.emplace(info.st_size, '\0');
    for (size_t done = 0; content && done < content->size();) {
      const ssize_t count = TEMP_FAILURE_RETRY(read(fd, &(*content)[done], content->size() - done));
      if (count <= 0) content.reset();
      done += count;
    }
  }
  close(fd);
  return content;
}

Status WriteFile(const std::string& path, std::string_view content, int mode) {
  if (struct stat info; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return errors::InvalidArgument("Cannot write ", path, ": it is not a regular file.");
  }
  const std::string temporary = TemporaryPath(path);
  int error = MakeFolder(FolderOf(path));
  if (error == 0) error = WriteNewFile(temporary, content, mode);
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return Status();
  unlink(temporary.c_str());
  return errors::FailedPrecondition("Cannot write ", path, ": ", std::strerror(error), ".");
}

std::string TemporaryPath(const std::string& path) {
  static std::atomic<unsigned> count = 0;
  timespec now;  // Containers that share a folder may share a process id too.
  clock_gettime(CLOCK_REALTIME, &now);
  return FolderOf(path) + "/.partial-" + std::to_string(getpid()) + "-" +
         std::to_string(now.tv_nsec) + "-" + std::to_string(count++);
}

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string Digest(std::string_view content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  char text[33];
  std::snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return text;
}

}  // namespace opforge::toolchain
