// The files that the loader reads, and those that it makes in memory for dlopen.

#ifndef OPFORGE_LOADER_FILES_H_
#define OPFORGE_LOADER_FILES_H_

#include <sys/types.h>

#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::host {

// `path` from the root. Symbolic links stay, so that a reload follows one to its new target.
std::string AbsolutePath(std::string_view path);

// Reads a regular file; of a large one that is not ELF, only the start. A message speaks of the
// file as "it".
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

  // One that debuggers can open too, and that dlopen knows no other library by.
  const std::string& path() const { return path_; }

 private:
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  std::string path_;
};

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_FILES_H_
