// What the standard ops ask of their inputs' shapes. The kernels for every device share these, so
// all refuse the same calls in the same words.

#ifndef OPFORGE_PLUGINS_STANDARD_SHAPE_CHECKS_H_
#define OPFORGE_PLUGINS_STANDARD_SHAPE_CHECKS_H_

#include <bitset>
#include <cstdint>
#include <string_view>

#include "opforge/op.h"

namespace opforge::standard {

// Widens `shape` to what it and `other` broadcast to. Returns whether they do.
bool BroadcastWith(const TensorShape& other, TensorShape* shape);
// The shape that all of a kernel's inputs broadcast to.
Status BroadcastInputShapes(OpKernelContext* context, TensorShape* shape);
// Sizes may be unknown.
Status CheckBroadcastsTo(const TensorShape& from, const TensorShape& to);

using AxisSet = std::bitset<OF_MAX_RANK>;

Status ReadReducedAxes(const Tensor& tensor, int rank, AxisSet* reduced);
TensorShape ReducedShape(const TensorShape& shape, const AxisSet& reduced, bool keep_dims);

// Checks that the Ref input with this index and name holds a value of the shape of `change`.
Status CheckUpdate(OpKernelContext* context, int index, std::string_view name,
                   const Tensor& change);

// Finds the channels of the input with this name. A shape of unknown rank gives the axis -1.
Status FindChannelAxis(const NodeInfo& node, const char* name, int rank, int* axis);
Status CheckBias(const TensorShape& value, const TensorShape& bias, int axis);

// The product of [rows, depth] and [depth, columns], once the operands are transposed.
struct ProductSizes {
  int64_t rows, depth, columns;
  bool transpose_a, transpose_b;
};

// Fills in the sizes, given the transposes.
Status ReadProductSizes(const TensorShape& a, const TensorShape& b, ProductSizes* sizes);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_SHAPE_CHECKS_H_
