// TensorShapeUtils, and the functions of namespace tensor.

#ifndef OPFORGE_COMPAT_TENSOR_UTIL_H_
#define OPFORGE_COMPAT_TENSOR_UTIL_H_

#include <algorithm>
#include <cstring>
#include <string>

#include "opforge/compat/tensor.h"

namespace tensorflow {

class TensorShapeUtils : public opforge::TensorShapeUtils {
 public:
  using opforge::TensorShapeUtils::MakeShape;
  template <typename Sizes, typename = decltype(std::declval<const Sizes&>().size())>
  static Status MakeShape(const Sizes& sizes, PartialTensorShape* shape) {
    return PartialTensorShape::MakePartialShape(sizes.data(), static_cast<int>(sizes.size()),
                                                shape);
  }
  // From a vector of int32 or int64.
  template <typename Shape>
  static Status MakeShape(const Tensor& tensor, Shape* shape) {
    const opforge::Tensor& sizes = tensor;
    if (sizes.dims() != 1) return errors::InvalidArgument("a shape must be a vector, not ", sizes);
    return sizes.dtype() == DT_INT32 ? MakeShape(sizes.vec<int32>(), shape)
                                     : MakeShape(sizes.vec<int64>(), shape);
  }

  static bool StartsWith(const TensorShape& shape, const TensorShape& start) {
    return HasAt(shape, 0, start);
  }
  static bool EndsWith(const TensorShape& shape, const TensorShape& end) {
    return HasAt(shape, shape.dims() - end.dims(), end);
  }
  static Status NumElements(opforge::Span<int64_t> sizes, int64_t* count) {
    TensorShape shape;
    TF_RETURN_IF_ERROR(MakeShape(sizes, &shape));
    *count = shape.num_elements();
    return OkStatus();
  }
  static string ShapeListString(opforge::Span<TensorShape> shapes) {
    return "[" + opforge::StrJoin(shapes, ", ") + "]";
  }

 private:
  static bool HasAt(const TensorShape& shape, int offset, const TensorShape& part) {
    if (part.dims() > shape.dims()) return false;
    for (int d = 0; d < part.dims(); ++d) {
      if (shape.dim_size(offset + d) != part.dim_size(d)) return false;
    }
    return true;
  }
};

namespace tensor {

// Copies the elements of `from` to `to`, which must have the same type and number of elements.
inline void DeepCopy(const Tensor& from, Tensor* to) {
  if (from.dtype() != to->dtype() || from.NumElements() != to->NumElements()) {
    throw opforge::Error(errors::InvalidArgument("cannot copy ", from, " to ", *to));
  }
  if (DataTypeCanUseMemcpy(from.dtype())) {
    if (from.NumElements() != 0) std::memcpy(to->data(), from.data(), from.TotalBytes());
    return;
  }
  const Tensor strings = opforge::detail::ToCppForm(from);
  if (to->abi().maker_bits != opforge::detail::kHoldsStdStrings) {
    throw opforge::Error(errors::Unimplemented(
        "DeepCopy cannot copy strings unless the plugin reads or writes strings "
        "somewhere, as with flat<tstring>()"));
  }
  std::copy_n(static_cast<string*>(strings.data()), from.NumElements(),
              static_cast<string*>(to->data()));
}

inline Tensor DeepCopy(const Tensor& from) {
  Tensor copy(from.dtype(), from.shape());
  DeepCopy(from, &copy);
  return copy;
}

inline Status MakeShape(const Tensor& sizes, TensorShape* shape) {
  return TensorShapeUtils::MakeShape(sizes, shape);
}

}  // namespace tensor
}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_TENSOR_UTIL_H_
