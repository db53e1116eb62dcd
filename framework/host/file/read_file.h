// Reading a file, as a copy or as a mapping.

#ifndef OPFORGE_FRAMEWORK_HOST_FILE_READ_FILE_H_
#define OPFORGE_FRAMEWORK_HOST_FILE_READ_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::host {

// Reads a regular file, or its first `limit` bytes. A folder, a pipe or a device is an
// INVALID_ARGUMENT. An error message calls the file "it", and has no full stop.
Status ReadFile(const std::string& path, std::string* bytes, size_t limit = SIZE_MAX);

// Reads a file that is named on a command line, and so may be a pipe. A message names the path.
Status ReadFileOrPipe(const std::string& path, std::string* bytes);

// A regular file's bytes, read as they are needed, so that a reader can refuse a huge file at no
// cost and a large tensor is in memory only once. The file may be replaced while it is mapped, as
// OpForge's own saves do, but it must not be truncated.
class MappedFile {
 public:
  MappedFile() = default;
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  // Call it once. It fails as ReadFile does.
  Status Open(const std::string& path);

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_FILE_READ_FILE_H_
