// MappedFile: a file's bytes, read as they are needed, so that a reader can refuse a huge file at
// no cost and a large tensor is in memory only once.

#ifndef OPFORGE_RUNTIME_FILES_MAPPED_FILE_H_
#define OPFORGE_RUNTIME_FILES_MAPPED_FILE_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

// The file may be replaced while it is mapped, as OpForge's own saves do, but not truncated.
class MappedFile {
 public:
  MappedFile() = default;
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  // Call it once. A message speaks of the file as "it".
  Status Open(const std::string& path);

  std::string_view bytes() const { return bytes_; }

 private:
  Status Map(int descriptor);

  std::string_view bytes_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_MAPPED_FILE_H_
