// Decides whether a source may be compiled with a precompiled header.
//
// A precompiled header is read before the source's first line. That keeps the source's meaning only
// if the source reaches the same header before it does anything that could affect it.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_
#define OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_

#include <string>

#include "toolchain/compile/process.h"

namespace opforge::toolchain {

// Returns "opforge/tensorflow.h" or "opforge/op.h" if `source` includes it, itself or through its
// own headers, after nothing but comments, include guards, standard headers and
// `#define EIGEN_USE_THREADS`. Otherwise returns "".
std::string LeadingHeader(const std::string& source, const Arguments& include_folders);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_PROLOGUE_H_
