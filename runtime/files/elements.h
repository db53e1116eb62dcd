// Filling a tensor from the bytes of a file.

#ifndef OPFORGE_RUNTIME_FILES_ELEMENTS_H_
#define OPFORGE_RUNTIME_FILES_ELEMENTS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"

namespace opforge::runtime {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Files are copied as little-endian.");

// Copies `bytes`, which must have the tensor's size, into the tensor. A nonzero bool becomes 1, as
// C++ allows no other value.
inline void CopyElements(std::string_view bytes, Tensor* tensor) {
  char* out = static_cast<char*>(tensor->data());
  if (tensor->dtype() == DT_BOOL) {
    std::transform(bytes.begin(), bytes.end(), out, [](char byte) { return byte != 0; });
  } else {
    std::copy(bytes.begin(), bytes.end(), out);
  }
}

// Marks a tensor that a reader has just constructed as allocated by the host, so that a graph can
// keep it with no copy. Tensor's constructor aligns memory as the host does.
inline Tensor AsHostMade(const Tensor& made) {
  Tensor tensor = detail::ToAbiForm(made);
  tensor.abi().buffer->flags = OF_BUFFER_HOST_MADE;
  return tensor;
}

// Removes a varint from the front of `bytes`. Returns whether the varint was complete.
inline bool TakeVarint(std::string_view* bytes, uint64_t* number) {
  *number = 0;
  for (int shift = 0; shift < 64 && !bytes->empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes->front());
    bytes->remove_prefix(1);
    *number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

// Reads a number of up to eight bytes.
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
