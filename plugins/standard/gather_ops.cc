// Taking slices by their indices, and adding slices up by them.

#include <algorithm>
#include <cstring>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/arithmetic.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// Sizes may be unknown.
Status ResolveGather(const NodeInfo& node, const TensorShape& params, const TensorShape& indices,
                     const Tensor& axis_tensor, int64_t* axis, int64_t* batch_dims) {
  OPFORGE_RETURN_IF_ERROR(ReadAxis("axis", axis_tensor, params.dims(), axis));
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("batch_dims", batch_dims));
  const int64_t given = *batch_dims;
  if (given < 0) *batch_dims += indices.dims();
  if (*batch_dims < 0 || *batch_dims > indices.dims() || *batch_dims > *axis) {
    return errors::InvalidArgument("batch_dims is ", given, ", but must come to at most the axis, ",
                                   *axis, ", and the rank of indices, ", indices.dims());
  }
  const PartialTensorShape batch = Subshape(params, 0, *batch_dims);
  if (batch.IsCompatibleWith(Subshape(indices, 0, *batch_dims))) return OkStatus();
  return errors::InvalidArgument("the first ", *batch_dims, " sizes of params ", params,
                                 " and of indices ", indices, " must be equal");
}

Status GatherShape(InferenceContext* c) {
  const ShapeHandle params = c->input(0), indices = c->input(1);
  if (!c->RankKnown(params) || !c->RankKnown(indices) || c->input_tensor(2) == nullptr)
    return OkStatus();
  int64_t axis = 0, batch_dims = 0;
  OPFORGE_RETURN_IF_ERROR(ResolveGather(*c, c->ToPartialTensorShape(params),
                                        c->ToPartialTensorShape(indices), *c->input_tensor(2),
                                        &axis, &batch_dims));
  const Dimensions taken = DimensionsOf(indices);
  Dimensions dimensions = DimensionsOf(params);
  dimensions.insert(dimensions.erase(dimensions.begin() + axis), taken.begin() + batch_dims,
                    taken.end());
  return SetOutputShape(c, c->MakeShape(dimensions));
}

REGISTER_OP("GatherV2")
    .Input("params: Tparams")
    .Input("indices: Tindices")
    .Input("axis: Taxis")
    .Output("output: Tparams")
    .Attr("batch_dims: int = 0")
    .Attr("Tparams: type")
    .Attr("Tindices: {int16, int32, int64}")
    .Attr("Taxis: {int32, int64}")
    .SetShapeFn(GatherShape)
    .Doc(R"doc(
Takes the slices of a tensor that have these indices along an axis.

indices: Its dimensions take the axis's place in the output. An index that is negative or too large
  is an error.
batch_dims: How many leading dimensions `params` and `indices` share. Each batch has its own indices.
)doc");

Status Gather(OpKernelContext* context) {
  const TensorShape &params = context->input(0).shape(), &taken = context->input(1).shape();
  int64_t axis = 0, batch_dims = 0;
  OPFORGE_RETURN_IF_ERROR(
      ResolveGather(*context, params, taken, context->input(2), &axis, &batch_dims));
  const int64_t length = params.dim_size(axis);
  const IntegerView indices(context->input(1));
  OPFORGE_RETURN_IF_ERROR(CheckIndices("indices", indices, length));
  TensorShape shape = Subshape(params, 0, axis);
  shape.AppendShape(Subshape(taken, batch_dims, taken.dims()));
  shape.AppendShape(Subshape(params, axis + 1, params.dims()));
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
  if (output->NumElements() == 0) return OkStatus();

  const int64_t per_batch = Product(taken, batch_dims, taken.dims());
  const int64_t outer_per_batch = Product(params, batch_dims, axis);
  const int64_t bytes = Product(params, axis + 1, params.dims()) * ElementBytes(*output);
  const auto* from = static_cast<const char*>(context->input(0).data());
  auto* to = static_cast<char*>(output->data());
  context->ParallelFor(
      Product(params, 0, axis) * per_batch, 10 + bytes / 16, [&](int64_t begin, int64_t end) {
        for (int64_t slice = begin, outer = begin / per_batch; slice < end; ++outer) {
          const int64_t batch = outer / outer_per_batch * per_batch;
          for (int64_t i = slice % per_batch; i < per_batch && slice < end; ++i, ++slice) {
            std::memcpy(to + slice * bytes, from + (outer * length + indices[batch + i]) * bytes,
                        bytes);
          }
        }
      });
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("GatherV2", Gather);

REGISTER_OP("UnsortedSegmentSum")
    .Input("data: T")
    .Input("segment_ids: Tindices")
    .Input("num_segments: Tnumsegments[]")
    .Output("output: T")
    .Attr(kAnyNumber)
    .Attr("Tindices: {int16, int32, int64}")
    .Attr("Tnumsegments: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle data, ids, slice;
      DimensionHandle segments;
      OPFORGE_RETURN_IF_ERROR(c->MakeDimForScalarInput(2, &segments));
      OPFORGE_RETURN_IF_ERROR(c->MergePrefix(c->input(0), c->input(1), &data, &ids));
      if (!c->RankKnown(ids)) return OkStatus();
      OPFORGE_RETURN_IF_ERROR(c->Subshape(data, c->Rank(ids), &slice));
      OPFORGE_RETURN_IF_ERROR(c->Concatenate(c->Vector(segments), slice, &slice));
      return SetOutputShape(c, slice);
    })
    .Doc(R"doc(
Adds each slice of a tensor to the row of the output that its id names.

segment_ids: Its shape is the start of the data's. A slice with a negative id is dropped.
num_segments: The number of rows, each of which starts as zeros.
)doc");

Status UnsortedSegmentSum(OpKernelContext* context) {
  const Tensor& data = context->input(0);
  const TensorShape& prefix = context->input(1).shape();
  if (prefix.dims() > data.dims() || Subshape(data.shape(), 0, prefix.dims()) != prefix) {
    return errors::InvalidArgument("the shape of data, ", data.shape(),
                                   ", must start with that of segment_ids, ", prefix);
  }
  const int64_t segments = ReadIntegers(context->input(2))[0];
  if (segments < 0)
    return errors::InvalidArgument("num_segments must not be negative, but is ", segments);
  const IntegerView ids(context->input(1));
  for (int64_t i = 0; i < ids.size(); ++i) {
    if (ids[i] >= segments) return BadIndex("segment_ids", i, ids[i], segments);
  }
  TensorShape shape = Subshape(data.shape(), prefix.dims(), data.dims());
  const int64_t width = shape.num_elements();
  shape.InsertDim(0, segments);
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(AllocateZeros(context, shape, &output));
  if (output->NumElements() == 0) return OkStatus();

  // Threads take strips of columns, so that each sum is made in the order of the ids.
  constexpr int64_t kStrip = 256;
  const TileLoop add = AddLoop(data.dtype());
  const int64_t bytes = ElementBytes(data);
  auto* from = static_cast<char*>(const_cast<void*>(data.data()));
  auto* to = static_cast<char*>(output->data());
  const auto cost = static_cast<int64_t>(add.cycles_per_element * kStrip * ids.size());
  context->ParallelFor(DivideUp(width, kStrip), cost, [&](int64_t first, int64_t last) {
    const int64_t begin = first * kStrip;
    const Axis columns = {std::min(width, last * kStrip) - begin, {bytes, bytes, bytes}};
    for (int64_t i = 0; i < ids.size(); ++i) {
      if (ids[i] < 0) continue;
      char* sum = to + (ids[i] * width + begin) * bytes;
      add.run({{sum, sum, from + (i * width + begin) * bytes}, {1, {}}, columns});
    }
  });
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("UnsortedSegmentSum", UnsortedSegmentSum);

}  // namespace
}  // namespace opforge::standard
