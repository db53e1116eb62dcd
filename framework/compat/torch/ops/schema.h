// Reading a function's signature, from a schema string or from the C++ types of a kernel.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SCHEMA_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SCHEMA_H_

#include <string>
#include <string_view>

#include "framework/compat/torch/ops/function.h"

namespace opforge::aten {

// Parses the part of a schema that starts at its "(". Throws if the text is malformed.
void ReadSchema(std::string_view text, Function* function);

// Derives the signature from the kernel's C++ types. The parameters are named "_0", "_1" and so on,
// as in PyTorch.
void ReadSignature(const Boxed& kernel, Function* function);

// Marks the tensors that the function evidently writes to, though its schema may not say so: those
// that a kernel takes as `Tensor&`, and all of them if the function returns nothing.
void GuessWrites(Function* function);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_SCHEMA_H_
