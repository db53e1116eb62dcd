// NumPy's .npy format.

#ifndef OPFORGE_RUNTIME_FILES_NPY_H_
#define OPFORGE_RUNTIME_FILES_NPY_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::runtime {

// Takes any bytes. Reads versions 1 to 3, in either order and endianness. Arrays of bytes and of
// text give string tensors, the text as UTF-8.
Status DecodeNpy(std::string_view bytes, Tensor* tensor);

// The file is `*head` and then `*tail`, which may point into the tensor. It is of version 1, in C's
// order, and little-endian.
Status EncodeNpy(const Tensor& tensor, std::string* head, std::string_view* tail);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_NPY_H_
