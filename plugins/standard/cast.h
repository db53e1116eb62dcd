// Converting elements, for Cast and for the kernels that compute in a wider type than they take.

#ifndef OPFORGE_PLUGINS_STANDARD_CAST_H_
#define OPFORGE_PLUGINS_STANDARD_CAST_H_

#include "opforge/op.h"

namespace opforge::standard {

// Gives `from` as this type: itself if it has the type, or else a temporary.
Status Convert(OpKernelContext* context, const Tensor& from, DataType dtype, Tensor* to);

// Converts the elements of `from` into `to`, which has the same shape.
void ConvertInto(OpKernelContext* context, const Tensor& from, Tensor to);

// Shares the elements [begin, begin + count) of a tensor, as a vector.
inline Tensor FlatSlice(const Tensor& tensor, int64_t begin, int64_t count) {
  Tensor flat;
  flat.CopyFrom(tensor, {tensor.NumElements()});
  return flat.Slice(begin, begin + count);
}

// The most elements that a kernel keeps in a wider type at once.
inline constexpr int64_t kMostWidened = int64_t{1} << 17;

// The DataType of Computed<T>.
inline DataType ComputedType(DataType dtype) {
  return dtype == DT_HALF || dtype == DT_BFLOAT16 ? DT_FLOAT : dtype;
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_CAST_H_
