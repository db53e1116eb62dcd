#include "toolchain/compile/files.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>

#include "framework/host/file/read_file.h"
#include "framework/host/text/strings.h"

namespace opforge::toolchain {
namespace {

constexpr char kPartial[] = ".opforge-partial-";

// The functions here that return an int give 0 or an errno.
int MakeFolder(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return 0;
  if (errno != ENOENT || FolderOf(path) == path) return errno;
  if (const int error = MakeFolder(FolderOf(path))) return error;
  return mkdir(path.c_str(), 0777) == 0 || errno == EEXIST ? 0 : errno;
}

int WriteAll(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, content.data(), content.size()));
    if (count < 0) return errno;
    content.remove_prefix(count);
  }
  return 0;
}

struct NewFile {
  Span<std::string_view> pieces;
  mode_t mode;
  bool ignores_umask = false;
  bool is_durable = false;
};

int Fill(int fd, const NewFile& file) {
  if (file.ignores_umask) fchmod(fd, file.mode);  // Some file systems have no modes.
  int error = 0;
  for (size_t i = 0; i < file.pieces.size() && error == 0; ++i)
    error = WriteAll(fd, file.pieces[i]);
  if (error == 0 && file.is_durable && fsync(fd) != 0 && errno != EINVAL) error = errno;
  return error;
}

// Removes what writers that were killed have left in a folder.
void RemoveAbandoned(const std::string& folder) {
  namespace fs = std::filesystem;
  const auto an_hour_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code error, ignored;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    if (StartsWith(NameOf(file->path()), kPartial) && file->last_write_time(ignored) < an_hour_ago)
      unlink(file->path().c_str());
  }
}

// The file gets its name only when it is whole, so a writer that is killed leaves nothing. Network
// file systems cannot do that, and there a later save clears up.
int WriteNewFile(const std::string& path, const NewFile& file) {
  const std::string folder = FolderOf(path);
  int fd = access("/proc/self/fd", F_OK) != 0
               ? -1
               : open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, file.mode);
  const bool is_unnamed = fd >= 0;
  if (!is_unnamed && file.is_durable) RemoveAbandoned(folder);
  if (!is_unnamed) fd = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.mode);
  if (fd < 0) return errno;
  int error = Fill(fd, file);
  const std::string handle = StrCat("/proc/self/fd/", fd);
  if (error == 0 && is_unnamed &&
      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    error = errno;
  }
  return close(fd) != 0 && error == 0 ? errno : error;
}

Status CannotWrite(const std::string& path, int error) {
  return errors::FailedPrecondition("Cannot write ", path, ": ", std::strerror(error), ".");
}

Status Replace(const std::string& path, const NewFile& file) {
  if (struct stat info; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return errors::InvalidArgument("Cannot write ", path, ": it is not a regular file.");
  }
  const std::string temporary = TemporaryPath(path);
  int error = MakeFolder(FolderOf(path));
  if (error == 0) error = WriteNewFile(temporary, file);
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error == 0) return Status();
  unlink(temporary.c_str());
  return CannotWrite(path, error);
}

}  // namespace

std::optional<std::string> ReadFile(const std::string& path) {
  std::string content;
  if (!host::ReadFile(path, &content).ok()) return std::nullopt;
  return content;
}

Status WriteFile(const std::string& path, std::string_view content, int mode) {
  return Replace(path, {{&content, 1}, static_cast<mode_t>(mode)});
}

Status SaveFile(const std::string& path, Span<std::string_view> pieces) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno == ELOOP) return CannotWrite(path, ELOOP);
  // The last link may lead to a file that does not exist yet.
  std::filesystem::path target = path;
  for (std::error_code error; is_symlink(target, error);)
    target = target.parent_path() / read_symlink(target, error);
  return Replace(target, {pieces, exists ? old.st_mode & 0777 : 0666, /*ignores_umask=*/exists,
                          /*is_durable=*/true});
}

std::string TemporaryPath(const std::string& path) {
  static std::atomic<unsigned> count = 0;
  timespec now;  // Containers that share a folder may share a process id too.
  clock_gettime(CLOCK_REALTIME, &now);
  return FolderOf(path) + "/" + kPartial + std::to_string(getpid()) + "-" +
         std::to_string(now.tv_nsec) + "-" + std::to_string(count++);
}

std::optional<std::string> RealPath(const std::string& path) {
  char real[PATH_MAX];
  if (realpath(path.c_str(), real) == nullptr) return std::nullopt;
  return real;
}

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string Digest(std::string_view content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

}  // namespace opforge::toolchain
