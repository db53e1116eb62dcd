// Reading and checking the arguments that hold sizes, axes and indices. Kernels and shape functions
// share these, so both refuse the same calls in the same words. Each `name` is the argument's.

#ifndef OPFORGE_PLUGINS_STANDARD_ARGUMENTS_H_
#define OPFORGE_PLUGINS_STANDARD_ARGUMENTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "opforge/op.h"

namespace opforge::standard {

using Integers = std::vector<int64_t>;
using Dimensions = std::vector<DimensionHandle>;

// Reads the elements of an int16, int32 or int64 tensor where they are, for one that may be large.
class IntegerView {
 public:
  explicit IntegerView(const Tensor& tensor)
      : data_(tensor.data()), dtype_(tensor.dtype()), size_(tensor.NumElements()) {}

  int64_t size() const { return size_; }
  int64_t operator[](int64_t i) const {
    return dtype_ == DT_INT32   ? static_cast<const int32_t*>(data_)[i]
           : dtype_ == DT_INT64 ? static_cast<const int64_t*>(data_)[i]
                                : static_cast<const int16_t*>(data_)[i];
  }

 private:
  const void* data_;
  DataType dtype_;
  int64_t size_;
};

// The elements of an integer tensor of any shape.
Integers ReadIntegers(const Tensor& tensor);

Status CheckRank(std::string_view name, const TensorShape& shape, int rank);
Status ReadScalar(std::string_view name, const Tensor& tensor, int64_t* value);
Status ReadVector(std::string_view name, const Tensor& tensor, Integers* values);
// The vector must have one value for each of `rank` dimensions.
Status ReadPerAxis(std::string_view name, const Tensor& tensor, int rank, Integers* values);
Status ReadShape(std::string_view name, const Tensor& tensor, TensorShape* shape);

// Each index must be in [0, count).
Status CheckIndices(std::string_view name, IntegerView indices, int64_t count);
// The failure of one that is not.
Status BadIndex(std::string_view name, size_t position, int64_t index, int64_t count);

// Checks that `axis` is in [-rank, rank), and makes it count from the front.
Status ResolveAxis(std::string_view name, int rank, int64_t* axis);
// The tensor has one element, which is an axis.
Status ReadAxis(std::string_view name, const Tensor& tensor, int rank, int64_t* axis);

// Sets an int32 or int64 output, if the values fit in it.
Status SetIntegerOutput(OpKernelContext* context, int index, const TensorShape& shape,
                        Span<int64_t> values);

// The sizes [begin, end) of a shape, and their product.
TensorShape Subshape(const TensorShape& shape, int64_t begin, int64_t end);
int64_t Product(const TensorShape& shape, int64_t begin, int64_t end);

// Of a shape whose rank is known.
Dimensions DimensionsOf(ShapeHandle shape);

// The input with this index must be a vector with one value for each axis of `shape`, which gains a
// rank if it had none.
Status WithOneAxisForEach(InferenceContext* c, int index, ShapeHandle* shape);

// Ends a shape function by giving output 0 this shape.
inline Status SetOutputShape(InferenceContext* c, ShapeHandle shape) {
  c->set_output(0, shape);
  return OkStatus();
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_ARGUMENTS_H_
