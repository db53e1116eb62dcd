#include "framework/host/tensors.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "framework/host/device_tensors.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

Status BadType(int32_t dtype) { return errors::InvalidArgument(dtype, " is not an element type"); }

// The elements of a value, each checked and converted by `import`.
template <typename From, typename To, typename Import>
Status ImportElements(const OF_AttrValue& from, AttrValue* to, Import import) {
  std::vector<To> elements;
  for (const From& element : Span<From>(static_cast<const From*>(from.values), from.count)) {
    To imported{};
    OPFORGE_RETURN_IF_ERROR(import(element, &imported));
    elements.push_back(std::move(imported));
  }
  *to = from.is_list != 0 ? AttrValue(elements) : AttrValue(static_cast<const To&>(elements[0]));
  return OkStatus();
}

template <typename From, typename To = From>
Status ImportNumbers(const OF_AttrValue& from, AttrValue* to) {
  return ImportElements<From, To>(from, to, [](From number, To* out) {
    *out = static_cast<To>(number);
    return OkStatus();
  });
}

}  // namespace

Status AllocationFailure(int32_t dtype, const OF_Shape& shape) {
  if (!detail::IsValidType(dtype)) return BadType(dtype);
  OPFORGE_RETURN_IF_ERROR(ValidateShape(shape, /*may_be_partial=*/false));
  const int64_t bytes = detail::ByteSize(shape, detail::RowOf(dtype).size);
  if (bytes < 0) return Status::Adopt(detail::BadShape(shape));
  return errors::ResourceExhausted("out of memory: ", static_cast<DataType>(dtype),
                                   TensorShape::FromAbi(shape), " needs ", bytes, " bytes");
}

Status AllocateTensor(int32_t dtype, const OF_Shape& shape, OF_Tensor* tensor) {
  const int64_t bytes = TensorBytes(dtype, shape);
  if (OPFORGE_UNLIKELY(bytes < 0)) return AllocationFailure(dtype, shape);
  detail::CopyShape(shape, &tensor->shape);
  OF_Buffer* buffer = AllocateBuffer(bytes);
  if (OPFORGE_UNLIKELY(buffer == nullptr)) {
    Tensor::FromAbi(*tensor) = Tensor();
    return AllocationFailure(dtype, shape);
  }
  *tensor = {dtype, 0, detail::Payload(buffer), buffer, nullptr, tensor->shape};
  if (OPFORGE_UNLIKELY(detail::IsText(dtype))) std::memset(tensor->data, 0, bytes);
  return OkStatus();
}

Status CopyTensor(const Tensor& from, Tensor* to) { return CopyTensorTo(nullptr, {}, from, to); }

Status ValidateShape(const OF_Shape& shape, bool may_be_partial) {
  const int64_t least = may_be_partial ? -1 : 0;
  if (shape.rank < least || shape.rank > OF_MAX_RANK) {
    return errors::InvalidArgument("a shape's rank must be from 0 to ", OF_MAX_RANK, ", but is ",
                                   shape.rank);
  }
  if (OF_ShapeDims(&shape) == nullptr) {
    return errors::InvalidArgument("a shape of rank ", shape.rank, " has no long_dims");
  }
  for (int64_t size : TensorShape::FromAbi(shape).dim_sizes()) {
    if (size < least) return Status::Adopt(detail::BadShape(shape));
  }
  return OkStatus();
}

Status ValidateTensor(const OF_Tensor& tensor) {
  const int64_t element_size = detail::RowOf(tensor.dtype).size;
  if (element_size == 0) {
    return tensor.dtype == DT_INVALID ? errors::InvalidArgument("the tensor is not initialised")
                                      : BadType(tensor.dtype);
  }
  if (detail::IsText(tensor.dtype) && DeviceOf(tensor) != nullptr) {
    return errors::InvalidArgument("a tensor of strings must be in the CPU's memory");
  }
  if (tensor.maker_bits != 0) return errors::InvalidArgument("the tensor's maker_bits must be 0");
  OPFORGE_RETURN_IF_ERROR(ValidateShape(tensor.shape, /*may_be_partial=*/false));
  const int64_t bytes = detail::ByteSize(tensor.shape, element_size);
  if (bytes <= 0) return bytes == 0 ? OkStatus() : Status::Adopt(detail::BadShape(tensor.shape));
  if (tensor.data == nullptr) return errors::InvalidArgument("the tensor has elements but no data");
  const int64_t alignment = tensor.dtype == DT_COMPLEX64 ? 4 : std::min<int64_t>(element_size, 8);
  if ((reinterpret_cast<uintptr_t>(tensor.data) & (alignment - 1)) != 0) {
    return errors::InvalidArgument("the tensor's data must be aligned to ", alignment, " bytes");
  }
  return OkStatus();
}

Status ValidateView(const OF_Tensor& tensor) {
  if (tensor.maker_bits != OF_TENSOR_STRIDED) return ValidateTensor(tensor);
  if (detail::IsText(tensor.dtype) || tensor.buffer == nullptr ||
      tensor.buffer->struct_size < sizeof(OF_StridedBuffer) ||
      detail::StridesOf(tensor) == nullptr) {
    return errors::InvalidArgument(
        "a strided tensor must hold numbers, and have an OF_StridedBuffer");
  }
  OF_Tensor dense = tensor;
  dense.maker_bits = 0;
  return ValidateTensor(dense);
}

Status ImportAttr(const OF_AttrValue& from, AttrValue* to) {
  if (from.count < 0 || (from.is_list == 0 && from.count != 1) ||
      (from.count != 0 && from.values == nullptr)) {
    return errors::InvalidArgument("its count of ", from.count,
                                   " does not fit its values: a single value needs a count of 1, a "
                                   "list needs 0 or more, and `values` must point to them");
  }
  switch (from.kind) {
    case OF_ATTR_INT:
      return ImportNumbers<int64_t>(from, to);
    case OF_ATTR_FLOAT:
      return ImportNumbers<float>(from, to);
    case OF_ATTR_DOUBLE:
      return ImportNumbers<double>(from, to);
    case OF_ATTR_BOOL:
      return ImportNumbers<uint8_t, bool>(from, to);
    case OF_ATTR_TYPE:
      return ImportElements<int32_t, DataType>(from, to, [](int32_t dtype, DataType* out) {
        *out = static_cast<DataType>(dtype);
        return detail::IsValidType(dtype) ? OkStatus() : BadType(dtype);
      });
    case OF_ATTR_STRING:
      return ImportElements<OF_String, std::string_view>(from, to,
                                                         [](OF_String text, std::string_view* out) {
                                                           *out = detail::View(text);
                                                           return OkStatus();
                                                         });
    case OF_ATTR_SHAPE:
      return ImportElements<OF_Shape, PartialTensorShape>(
          from, to, [](const OF_Shape& shape, PartialTensorShape* out) {
            OPFORGE_RETURN_IF_ERROR(ValidateShape(shape, /*may_be_partial=*/true));
            *out = PartialTensorShape::FromAbi(shape);
            return OkStatus();
          });
    case OF_ATTR_TENSOR:
      return ImportElements<OF_Tensor, Tensor>(from, to, [](const OF_Tensor& tensor, Tensor* out) {
        OPFORGE_RETURN_IF_ERROR(ValidateTensor(tensor));
        return CopyTensor(Tensor::FromAbi(tensor), out);
      });
    default:
      return errors::InvalidArgument(from.kind, " is not a kind of attr");
  }
}

Status ImportAttrs(const OF_Attr* attrs, int32_t count, AttrList* to) {
  if (count < 0 || (count > 0 && attrs == nullptr)) {
    return errors::InvalidArgument("there are ", count, " attrs, but no array of them");
  }
  for (const OF_Attr& attr : Span<OF_Attr>(attrs, count)) {
    auto& [name, value] = to->emplace_back(detail::View(attr.name), AttrValue());
    const Status status = ImportAttr(attr.value, &value);
    if (!status.ok()) return errors::InContext(status, "attr '", name, "'");
  }
  return OkStatus();
}

}  // namespace opforge::host
