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

// Says why AllocateTensor has failed.
OPFORGE_COLD Status AllocationFailure(int32_t dtype, const OF_Shape& shape);

// Fills `tensor`, which must own nothing, and leaves it so after a failure. Strings start empty.
inline Status AllocateTensor(int32_t dtype, const OF_Shape& shape, OF_Tensor* tensor) {
  const int64_t element_size = detail::RowOf(dtype).size;
  const int64_t bytes = shape.rank > OF_MAX_RANK ? -1 : detail::ByteSize(shape, element_size);
  if (OPFORGE_UNLIKELY(bytes < 0 || element_size == 0)) return AllocationFailure(dtype, shape);
  detail::CopyShape(shape, &tensor->shape);
  OF_Buffer* buffer = AllocateBuffer(bytes);
  if (OPFORGE_UNLIKELY(buffer == nullptr)) {
    Tensor::FromAbi(*tensor) = Tensor();
    return AllocationFailure(dtype, shape);
  }
  tensor->dtype = dtype;
  tensor->maker_bits = 0;
  tensor->data = detail::Payload(buffer);
  tensor->buffer = buffer;
  tensor->make_writable = nullptr;
  if (OPFORGE_UNLIKELY(detail::IsText(dtype))) std::memset(tensor->data, 0, bytes);
  return OkStatus();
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
  tensor->shape.rank = 0;
}

// Copies the elements into the host's memory. `to` may be `from`.
Status CopyTensor(const Tensor& from, Tensor* to);

// Makes `tensor` its holder's alone, and writable, copying the elements if they are shared.
inline Status MakeExclusive(Tensor* tensor) {
  if (OPFORGE_UNLIKELY(!IsExclusive(tensor->abi().buffer))) return CopyTensor(*tensor, tensor);
  tensor->abi().make_writable = nullptr;
  return OkStatus();
}

// Checks all that can be checked of what a program or a plugin has filled in.
Status ValidateShape(const OF_Shape& shape, bool may_be_partial);
Status ValidateTensor(const OF_Tensor& tensor);

// Checks and copies a value that a program or a plugin has filled in.
Status ImportAttr(const OF_AttrValue& from, AttrValue* to);
Status ImportAttrs(const OF_Attr* attrs, int32_t count, AttrList* to);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_TENSORS_H_
