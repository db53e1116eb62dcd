// Image: a plugin's code in this process. There is one image for each distinct file content, and it
// is never unmapped.

#ifndef OPFORGE_LOADER_IMAGE_H_
#define OPFORGE_LOADER_IMAGE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "loader/files.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct Image {
  std::string content;                  // The bytes of the plugin's file.
  std::string digest;                   // XXH3-128 of the content, in hexadecimal.
  std::vector<std::string> cpu_levels;  // The levels that the file has code for; see PluginFile.
  std::string cpu_level;                // The level whose code is mapped.
  const OF_Manifest* manifest = nullptr;
  MemoryFile copy;  // The copy that dlopen mapped. It stays open only for debuggers.
};

// Checks the file at an absolute `path` and maps a private copy, which runs the plugin's static
// constructors, unless the same content is mapped already. Hold `image` while the plugin is in use:
// only a few copies stay open, and copies that nobody holds are closed first. A copy whose
// constructors threw or ran out of memory stays mapped, but is forgotten, so that the next attempt
// starts afresh. An error message calls the file "it".
Status OpenImage(const std::string& path, bool lazy_binding, std::shared_ptr<const Image>* image);

// Null if no content with this digest was ever mapped.
std::shared_ptr<const Image> FindImage(std::string_view digest);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_IMAGE_H_
