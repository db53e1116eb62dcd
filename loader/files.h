// The files that the loader reads, and those that it makes in memory for dlopen.

#ifndef OPFORGE_LOADER_FILES_H_
#define OPFORGE_LOADER_FILES_H_

#include <sys/types.h>

#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::host {

// Makes `path` absolute. Symbolic links are not resolved, so a reload follows a link to its new
// target.
std::string AbsolutePath(std::string_view path);

// Reads a regular file. If the file is large and not ELF, only its start is read. An error message
// calls the file "it".
Status ReadLibraryFile(const std::string& path, std::string* bytes);

// A file that is on no disk, and that has a path for as long as this object keeps it open.
class MemoryFile {
 public:
  MemoryFile() = default;
  ~MemoryFile() { Close(); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  // `label` shows in /proc/PID/maps.
  Status Create(std::string_view label, std::string_view bytes);
  void Close();

  // Returns a path to the file that is unique for dlopen and that a debugger can open.
  const std::string& path() const { return path_; }

 private:
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  std::string path_;
};

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_FILES_H_
