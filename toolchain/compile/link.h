// Linking objects to an image, and images to a plugin, unless the result is in the cache.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_LINK_H_
#define OPFORGE_TOOLCHAIN_COMPILE_LINK_H_

#include <optional>
#include <vector>

#include "toolchain/compile/object.h"
#include "toolchain/compile/step.h"

namespace opforge::toolchain {

// The plugin for one CPU level.
struct Image {
  BuildContext context;
  std::vector<Object> objects;
  std::optional<Artifact> linked;
};

// Sets image->linked.
Status Link(Image* image);

// Makes one file of linked images, of which the first is for the lowest level.
Status Combine(const std::vector<Image>& images, std::optional<Artifact>* plugin);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_LINK_H_
