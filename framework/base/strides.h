// Sets a tensor's strides, for clients and bridges that wrap a strided array in a tensor.

#ifndef OPFORGE_BASE_STRIDES_H_
#define OPFORGE_BASE_STRIDES_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "opforge/base/tensor.h"

namespace opforge::detail {

// Returns whether the strides are row-major with no gaps. The stride of a dimension of size 1 is
// ignored, and an empty tensor is always dense.
inline bool AreDense(const TensorShape& shape, const int64_t* strides) {
  for (int64_t d = shape.dims(), dense = 1; d-- > 0; dense *= shape.dim_size(d)) {
    if (shape.dim_size(d) != 1 && strides[d] != dense) return shape.num_elements() == 0;
  }
  return true;
}

// Gives a dense tensor of numbers these strides, in elements. If they describe a dense layout, the
// tensor is left as it is.
inline void SetStrides(const int64_t* strides, Tensor* tensor) {
  if (AreDense(tensor->shape(), strides)) return;
  struct Owner : OF_StridedBuffer {
    OF_Buffer* elements;
  };
  static_assert(sizeof(Owner) <= kBufferAlignment);
  const auto release = [](OF_Buffer* buffer) {
    Release(reinterpret_cast<Owner*>(buffer)->elements);
    std::free(buffer);
  };
  OF_Tensor& abi = tensor->abi();
  OF_Buffer* block = NewBuffer(tensor->dims() * sizeof(int64_t));
  auto* kept = static_cast<int64_t*>(Payload(block));
  std::copy_n(strides, tensor->dims(), kept);
  void* const device = abi.buffer == nullptr ? nullptr : abi.buffer->device;
  abi.buffer =
      &(new (block) Owner{{{sizeof(OF_StridedBuffer), 0, 1, release, device}, kept}, abi.buffer})
           ->buffer;
  abi.maker_bits = OF_TENSOR_STRIDED;
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_STRIDES_H_
