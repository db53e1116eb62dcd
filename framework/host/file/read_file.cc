#include "framework/host/file/read_file.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

Status LastFailure() {
  const int number = errno;
  if (number == ENOENT || number == ENOTDIR) return errors::NotFound("there is no such file");
  return Status(number == EACCES   ? error::PERMISSION_DENIED
                : number == ENOMEM ? error::RESOURCE_EXHAUSTED
                                   : error::UNAVAILABLE,
                StrCat("it cannot be read: ", std::strerror(number)));
}

// Opens the file, and returns `use(descriptor, size)`.
template <typename Use>
Status WithFile(const std::string& path, bool may_be_pipe, Use use) {
  if (path.find('\0') != path.npos) return errors::InvalidArgument("its path holds a zero byte");
  // Without O_NONBLOCK, opening a pipe waits for a writer.
  const int flags = O_RDONLY | O_CLOEXEC | (may_be_pipe ? 0 : O_NONBLOCK);
  const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), flags));
  if (descriptor < 0) return LastFailure();
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return LastFailure();
  if (S_ISDIR(info.st_mode)) return errors::InvalidArgument("it is a folder, not a file");
  if (!S_ISREG(info.st_mode) && !may_be_pipe)
    return errors::InvalidArgument("it is a pipe or a device, not a file");
  return use(descriptor, static_cast<size_t>(info.st_size));
}

Status Read(const std::string& path, bool may_be_pipe, size_t limit, std::string* bytes) {
  return WithFile(path, may_be_pipe, [&](int descriptor, size_t size) {
    // The spare byte lets the end of a regular file be seen before the string has to grow.
    bytes->resize(std::min(size + 1, limit));
    size_t done = 0;
    while (done < limit) {
      if (done == bytes->size()) bytes->resize(std::min(2 * done + 4096, limit));
      const ssize_t count =
          TEMP_FAILURE_RETRY(read(descriptor, bytes->data() + done, bytes->size() - done));
      if (count < 0) return LastFailure();
      if (count == 0) break;
      done += count;
    }
    bytes->resize(done);
    return OkStatus();
  });
}

}  // namespace

Status ReadFile(const std::string& path, std::string* bytes, size_t limit) {
  return Read(path, /*may_be_pipe=*/false, limit, bytes);
}

Status ReadFileOrPipe(const std::string& path, std::string* bytes) {
  const Status status = Read(path, /*may_be_pipe=*/true, SIZE_MAX, bytes);
  if (status.ok()) return OkStatus();
  return errors::NotFound("cannot read ", path, ": ", status.message(), ".");
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

Status MappedFile::Open(const std::string& path) {
  return WithFile(path, /*may_be_pipe=*/false, [&](int descriptor, size_t size) {
    if (size == 0) return OkStatus();
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) return LastFailure();
    bytes_ = {static_cast<const char*>(start), size};
    return OkStatus();
  });
}

}  // namespace opforge::host
