// PluginFile: the images in a plugin's file, and the choice of the image that this CPU runs.
//
// The file is an ordinary shared library for the lowest CPU level that it was built for. The whole
// library for each other level lies in a section of its own, which nothing but the loader reads.

#ifndef OPFORGE_LOADER_PLUGIN_FILE_H_
#define OPFORGE_LOADER_PLUGIN_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "framework/host/cpu/cpu.h"
#include "loader/elf_file.h"
#include "opforge/base/status.h"

namespace opforge::host {

// Error messages call the file "it".
class PluginFile {
 public:
  PluginFile() = default;
  PluginFile(const PluginFile&) = delete;
  PluginFile& operator=(const PluginFile&) = delete;

  // Takes any bytes, which must outlive this object. Fails unless every image is a plugin.
  Status Read(std::string_view bytes);

  // Chooses the best image that this CPU and OPFORGE_MAX_ISA allow, or says why there is none.
  Status ChooseImage();

  const ElfFile& whole() const { return images_.front().elf; }
  const ElfFile& image() const { return chosen_->elf; }
  std::string_view image_bytes() const { return chosen_->bytes; }

  // Returns the name of each image's level. An image that needs extensions beyond its level has a
  // "+" after the name. A file that does not record what it needs has no levels.
  std::vector<std::string> Levels() const;
  const std::string& LevelOfImage() const { return chosen_->level; }

 private:
  struct Part {
    std::string_view bytes;
    ElfFile elf;
    CpuFeatures needs;
    std::string level;
  };

  Status AddImage(std::string_view bytes);
  Status ExplainRefusal(CpuFeatures allowed) const;

  std::vector<Part> images_;  // The first is the file itself.
  Part* chosen_ = nullptr;
  std::string renamed_;  // The chosen image, if its dependencies had to be given new names.
};

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_PLUGIN_FILE_H_
