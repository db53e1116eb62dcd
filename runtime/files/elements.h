// Filling a tensor from the bytes of a file.

#ifndef OPFORGE_RUNTIME_FILES_ELEMENTS_H_
#define OPFORGE_RUNTIME_FILES_ELEMENTS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "opforge/base/tensor.h"

namespace opforge::runtime {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Files are copied as little-endian.");

// `bytes` must be as many as the tensor takes. A bool that is not 0 becomes 1, as C++ allows no
// other.
inline void CopyElements(std::string_view bytes, Tensor* tensor) {
  char* out = static_cast<char*>(tensor->data());
  if (tensor->dtype() == DT_BOOL) {
    std::transform(bytes.begin(), bytes.end(), out, [](char byte) { return byte != 0; });
  } else {
    std::copy(bytes.begin(), bytes.end(), out);
  }
}

// Of up to eight bytes.
inline uint64_t ReadLittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(&number));
  return number;
}

inline std::string WriteLittleEndian(uint64_t number, size_t size) {
  return {reinterpret_cast<const char*>(&number), size};
}

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_ELEMENTS_H_
