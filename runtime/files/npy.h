// NumPy's .npy format.

#ifndef OPFORGE_RUNTIME_FILES_NPY_H_
#define OPFORGE_RUNTIME_FILES_NPY_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::runtime {

// Decodes untrusted bytes. Reads versions 1 to 3, in C or Fortran order and either endianness.
// Arrays of bytes or text become string tensors, with text as UTF-8.
Status DecodeNpy(std::string_view bytes, Tensor* tensor);

// Encodes a little-endian file of version 1 in C order. The file is `*head` followed by `*tail`,
// which may point into the tensor.
Status EncodeNpy(const Tensor& tensor, std::string* head, std::string_view* tail);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_NPY_H_
