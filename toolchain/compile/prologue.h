// What a source's text says of how to compile it: above all, whether with a precompiled header.
//
// A precompiled header is read before the source's first line. That keeps the source's meaning only
// if the source reaches the same header before it does anything that could affect it.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_

#include <string>
#include <string_view>

#include "toolchain/compile/process.h"

namespace opforge::toolchain {

// Returns "opforge/tensorflow.h", "opforge/torch.h" or "opforge/op.h" if `source` includes it,
// itself or through its own headers, after nothing but comments, include guards, standard and Eigen
// headers, the SDK's math.h and logging.h, `using namespace std;`, `#define EIGEN_USE_THREADS`, and
// blocks for a GPU that `flags` leave out. Otherwise returns "".
std::string LeadingHeader(const std::string& source, const Arguments& include_folders,
                          const Arguments& flags = {});

// Whether the text has `OP_REQUIRES(...); else`, for which that macro must be a statement and not a
// block. See framework/compat/tensorflow/status.h.
bool HasElseAfterRequires(std::string_view text);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_
