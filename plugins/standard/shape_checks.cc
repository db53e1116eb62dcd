#include "plugins/standard/shape_checks.h"

#include "plugins/standard/arguments.h"

namespace opforge::standard {

bool BroadcastWith(const TensorShape& other, TensorShape* shape) {
  while (shape->dims() < other.dims()) shape->InsertDim(0, 1);
  int d = shape->dims() - other.dims();
  for (int64_t size : other.dim_sizes()) {
    if (shape->dim_size(d) == 1) shape->set_dim(d, size);
    if (shape->dim_size(d++) != size && size != 1) return false;
  }
  return true;
}

Status BroadcastInputShapes(OpKernelContext* context, TensorShape* shape) {
  *shape = context->input(0).shape();
  for (int i = 1; i < context->num_inputs(); ++i) {
    if (BroadcastWith(context->input(i).shape(), shape)) continue;
    std::string shapes = context->input(0).shape().DebugString();
    for (int j = 1; j <= i; ++j) StrAppend(&shapes, " and ", context->input(j).shape());
    return errors::InvalidArgument(
        "the shapes ", shapes,
        " do not broadcast: counting from the last, their sizes must be equal or 1");
  }
  return OkStatus();
}

Status CheckBroadcastsTo(const TensorShape& from, const TensorShape& to) {
  const int missing = to.dims() - from.dims();
  bool fits = missing >= 0;
  for (int d = 0; fits && d < from.dims(); ++d) {
    const int64_t have = from.dim_size(d), want = to.dim_size(d + missing);
    fits = have == want || have == 1 || have < 0 || want < 0;
  }
  if (fits) return OkStatus();
  return errors::InvalidArgument("the shape ", from, " does not broadcast to ", to);
}

Status ReadReducedAxes(const Tensor& tensor, int rank, AxisSet* reduced) {
  if (tensor.dims() > 1) return CheckRank("reduction_indices", tensor.shape(), 1);
  for (int64_t axis : ReadIntegers(tensor)) {
    OPFORGE_RETURN_IF_ERROR(ResolveAxis("reduction_indices", rank, &axis));
    if ((*reduced)[axis]) {
      return errors::InvalidArgument("reduction_indices names axis ", axis, " twice");
    }
    (*reduced)[axis] = true;
  }
  return OkStatus();
}

TensorShape ReducedShape(const TensorShape& shape, const AxisSet& reduced, bool keep_dims) {
  TensorShape result;
  for (int d = 0; d < shape.dims(); ++d) {
    if (!reduced[d] || keep_dims) result.AddDim(reduced[d] ? 1 : shape.dim_size(d));
  }
  return result;
}

Status CheckUpdate(OpKernelContext* context, int index, std::string_view name,
                   const Tensor& change) {
  const Tensor& variable = context->input(index);
  if (!variable.IsInitialized()) {
    return errors::FailedPrecondition("input '", name, "' has no value to update");
  }
  if (variable.IsSameSize(change)) return OkStatus();
  return errors::InvalidArgument("input '", name, "' has shape ", variable.shape(),
                                 ", but its update has shape ", change.shape());
}

Status FindChannelAxis(const NodeInfo& node, const char* name, int rank, int* axis) {
  std::string_view format;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("data_format", &format));
  if (rank == 0 || rank == 1) {
    return errors::InvalidArgument(name, " must have at least 2 dimensions, but has ", rank);
  }
  *axis = rank < 0 ? -1 : format == "NCHW" ? 1 : rank - 1;
  return OkStatus();
}

Status CheckBias(const TensorShape& value, const TensorShape& bias, int axis) {
  if (bias.dims() == 1 && bias.dim_size(0) == value.dim_size(axis)) return OkStatus();
  return errors::InvalidArgument("bias must have shape [", value.dim_size(axis), "], as dimension ",
                                 axis, " of value ", value, " holds the channels, but has shape ",
                                 bias);
}

Status ReadProductSizes(const TensorShape& a, const TensorShape& b, ProductSizes* sizes) {
  if (a.dims() != 2 || b.dims() != 2) {
    return errors::InvalidArgument("a and b must be matrices, but have shapes ", a, " and ", b);
  }
  sizes->rows = a.dim_size(sizes->transpose_a ? 1 : 0);
  sizes->depth = a.dim_size(sizes->transpose_a ? 0 : 1);
  sizes->columns = b.dim_size(sizes->transpose_b ? 0 : 1);
  const int64_t b_depth = b.dim_size(sizes->transpose_b ? 1 : 0);
  if (sizes->depth == b_depth) return OkStatus();
  return errors::InvalidArgument("the inner sizes must be equal, but are ", sizes->depth, " in a ",
                                 a, sizes->transpose_a ? " transposed" : "", " and ", b_depth,
                                 " in b ", b, sizes->transpose_b ? " transposed" : "");
}

}  // namespace opforge::standard
