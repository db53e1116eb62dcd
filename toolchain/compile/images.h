// Putting the images of a plugin for several CPU levels into one file; see loader/plugin_file.h.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_IMAGES_H_
#define OPFORGE_TOOLCHAIN_COMPILE_IMAGES_H_

#include <string>
#include <string_view>

#include "opforge/base/errors.h"

namespace opforge::toolchain {

// Adds `image` to the shared library `file`, as the section ".opforge.image.LEVEL". This is what
// `objcopy --add-section` does, without the time that starting it takes.
Status AddImage(const std::string& level, std::string_view image, std::string* file);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_IMAGES_H_
