// What a build needs if any of its sources was written for PyTorch.

#ifndef OPFORGE_TOOLCHAIN_COMPILE_TORCH_H_
#define OPFORGE_TOOLCHAIN_COMPILE_TORCH_H_

#include <string>

#include "toolchain/compile/request.h"

namespace opforge::toolchain {

// Returns whether the path is one of PyTorch's, as "torch/extension.h" is.
bool IsTorchHeader(const std::string& name);

// If a source includes such a header, itself or through its own headers, puts OpForge's stand-ins
// first on the include path, and links their library in the place of PyTorch's. Any other request
// stays as it is, so that it never sees the stand-ins for Python.h and pybind11.
Status PrepareForTorch(const std::string& include_folder, const std::string& library_folder,
                       BuildRequest* request);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_COMPILE_TORCH_H_
