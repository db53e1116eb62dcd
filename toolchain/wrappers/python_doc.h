// The docstring of an op's Python function, be that generated or made at run time.

#ifndef OPFORGE_TOOLCHAIN_WRAPPERS_PYTHON_DOC_H_
#define OPFORGE_TOOLCHAIN_WRAPPERS_PYTHON_DOC_H_

#include <string>

#include "toolchain/wrappers/naming.h"

namespace opforge::toolchain {

// Printable text, with no quotes around it.
std::string PythonDoc(const Wrapper& wrapper);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_WRAPPERS_PYTHON_DOC_H_
