// Making a linked image load on systems as old as glibc 2.28, wherever it was built.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PORTABILITY_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PORTABILITY_H_

#include "toolchain/compile/step.h"

namespace opforge::toolchain {

// `made` is the output of `link`. If it imports something that old systems lack, this links again
// with OpForge's stand-ins for glibc, and with the newer parts of libstdc++ from the compiler's
// static library. An import that is still too new gets a warning in `made`'s messages.
Status MakePortable(const BuildContext& context, const CacheEntry& entry, Step link,
                    NewArtifact* made);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PORTABILITY_H_
