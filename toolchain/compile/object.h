// Compiling one source for one CPU level, unless the result is in the cache.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_OBJECT_H_
#define OPFORGE_TOOLCHAIN_COMPILE_OBJECT_H_

#include <optional>
#include <string>

#include "toolchain/compile/step.h"

namespace opforge::toolchain {

struct Object {
  std::optional<Artifact> artifact;
  std::string missed_header;  // One that would have sped up the compile, had it been precompiled.
};

Status Compile(const BuildContext& context, const std::string& source, Object* object);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_OBJECT_H_
