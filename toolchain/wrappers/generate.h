// Plugin to wrappers: the one implementation behind `opforge gen` and the C API.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_GENERATE_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_GENERATE_H_

#include <string>
#include <vector>

#include "toolchain/wrappers/emitter.h"

namespace opforge::toolchain {

struct GenerateOptions {
  std::string language;
  std::string folder;
  std::vector<std::string> skipped_ops;
  EmitOptions emit;  // An empty name stands for the library's file name, less its extension.
};

// Only a misuse of the options is an InvalidArgument. Writes nothing if a file that was not
// generated is in the way, and leaves a file alone if its content is right already.
Status WriteWrappers(const host::Library& library, const GenerateOptions& options);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_GENERATE_H_
