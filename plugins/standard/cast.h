// Converting elements, for Cast and for the kernels that compute in a wider type than they take.

#ifndef OPFORGE_PLUGINS_STANDARD_CAST_H_
#define OPFORGE_PLUGINS_STANDARD_CAST_H_

#include "opforge/op.h"

namespace opforge::standard {

// Gives `from` as this type: itself if it has the type, or else a temporary.
Status Convert(OpKernelContext* context, const Tensor& from, DataType dtype, Tensor* to);

// Sets an output to `value`, converted to the output's type.
Status SetConvertedOutput(OpKernelContext* context, int index, const Tensor& value);

// The DataType of Computed<T>.
inline DataType ComputedType(DataType dtype) {
  return dtype == DT_HALF || dtype == DT_BFLOAT16 ? DT_FLOAT : dtype;
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_CAST_H_
