// Making, copying and checking tensors and attr values on the host's side, where strings are always
// in the ABI's form.

#ifndef OPFORGE_FRAMEWORK_HOST_TENSORS_H_
#define OPFORGE_FRAMEWORK_HOST_TENSORS_H_

#include <cstdint>
#include <cstring>

#include "framework/host/allocator.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// Returns a tensor's size in bytes, or a negative number if there can be no such tensor.
inline int64_t TensorBytes(int32_t dtype, const OF_Shape& shape) {
  const int64_t element_size = detail::RowOf(dtype).size;
  return shape.rank > OF_MAX_RANK || element_size == 0 ? -1 : detail::ByteSize(shape, element_size);
}

// Says why AllocateTensor has failed.
OPFORGE_COLD Status AllocationFailure(int32_t dtype, const OF_Shape& shape);

// Allocates `tensor`, which must own nothing, and still owns nothing after a failure. Strings start
// empty.
Status AllocateTensor(int32_t dtype, const OF_Shape& shape, OF_Tensor* tensor);

// The fast path of AllocateTensor, for a valid type that is not text. Returns false unless the
// tensor is small and this thread has a cached block.
__attribute__((always_inline)) inline bool TryAllocateSmallTensor(int32_t dtype,
                                                                  const OF_Shape& shape,
                                                                  OF_Tensor* tensor) noexcept {
  if (static_cast<uint64_t>(shape.rank) > OF_INLINE_RANK) return false;
  uint64_t bytes = detail::kDataTypes.rows[dtype].size;
  for (int64_t d = 0; d < shape.rank; ++d) {
    const auto size = static_cast<uint64_t>(shape.inline_dims[d]);
    if (size > allocator::kMaxSmall || (bytes *= size) > allocator::kMaxSmall) return false;
  }
  OF_Buffer* buffer = allocator::TakeSmall(bytes);
  if (buffer == nullptr) return false;
  *tensor = {dtype, 0, detail::Payload(buffer), buffer, nullptr, shape};
  return true;
}

// Drops what `tensor` owns, and marks it as not set.
inline void ClearTensor(OF_Tensor* tensor) {
  detail::Release(tensor->buffer);
  if (OPFORGE_UNLIKELY(tensor->shape.rank > OF_INLINE_RANK)) {
    detail::Release(tensor->shape.long_dims_owner);
  }
  tensor->dtype = DT_INVALID;
  tensor->maker_bits = 0;
  tensor->data = nullptr;
  tensor->buffer = nullptr;
  tensor->make_writable = nullptr;
  tensor->shape.rank = 0;
}

// Copies the elements, wherever they are, into the host's memory on the CPU. `to` may be `from`.
Status CopyTensor(const Tensor& from, Tensor* to);

// Check a shape or a tensor that a program or a plugin has filled in, as far as that is possible.
Status ValidateShape(const OF_Shape& shape, bool may_be_partial);
Status ValidateTensor(const OF_Tensor& tensor);
// As ValidateTensor, but the tensor may be strided.
Status ValidateView(const OF_Tensor& tensor);

// Checks and copies a value that a program or a plugin has filled in.
Status ImportAttr(const OF_AttrValue& from, AttrValue* to);
Status ImportAttrs(const OF_Attr* attrs, int32_t count, AttrList* to);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_TENSORS_H_
