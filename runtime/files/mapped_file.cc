#include "runtime/files/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::runtime {
namespace {

Status LastFailure() {
  const int number = errno;
  if (number == ENOENT || number == ENOTDIR) return errors::NotFound("there is no such file");
  return Status(number == EACCES   ? error::PERMISSION_DENIED
                : number == ENOMEM ? error::RESOURCE_EXHAUSTED
                                   : error::UNAVAILABLE,
                StrCat("it cannot be read: ", std::strerror(number)));
}

}  // namespace

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

Status MappedFile::Open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (descriptor < 0) return LastFailure();
  OF_Status* failure = detail::Guard([&] { return Map(descriptor); });
  close(descriptor);
  return Status::Adopt(failure);
}

Status MappedFile::Map(int descriptor) {
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return LastFailure();
  if (!S_ISREG(info.st_mode)) {
    return errors::InvalidArgument(
        "it is ", S_ISDIR(info.st_mode) ? "a folder" : "a pipe or a device", ", not a file");
  }
  if (info.st_size == 0) return OkStatus();
  void* start = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return LastFailure();
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(info.st_size)};
  return OkStatus();
}

}  // namespace opforge::runtime
