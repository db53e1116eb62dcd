// The CUDA Toolkit, for a build that has CUDA sources.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_CUDA_H_
#define OPFORGE_TOOLCHAIN_COMPILE_CUDA_H_

#include "opforge/base/errors.h"
#include "toolchain/compile/compiler.h"
#include "toolchain/compile/request.h"

namespace opforge::toolchain {

// Does nothing unless `request` has a CUDA source. Else finds nvcc, which is to use `host` for the
// code that runs on the CPU, and adds the toolkit's headers and static runtime to `request`. It
// also chooses the GPUs, unless the request has. OPFORGE_CUDA=0 hides every toolkit.
Status PrepareForCuda(const Compiler& host, BuildRequest* request, Compiler* nvcc);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_CUDA_H_
