// Moving the pixels of each block of an image into the batch, and back. TensorFlow writes a dilated
// convolution as a plain one between these two ops.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

struct Blocks {
  // `margins` are the paddings or the crops, and `name` says which.
  Status Read(const Tensor& block_shape, const char* name, const Tensor& margins_tensor, int rank) {
    sides = ReadIntegers(block_shape);
    margins = ReadIntegers(margins_tensor);
    if (rank <= axes()) {
      return errors::InvalidArgument("input must have a batch and the ", axes(),
                                     " axes of block_shape, but has rank ", rank);
    }
    for (const int64_t side : sides) {
      if (side < 1 || __builtin_mul_overflow(count, side, &count))
        return errors::InvalidArgument("block_shape must hold small positive sizes, but holds ",
                                       side);
    }
    for (const int64_t margin : margins) {
      if (margin < 0 || margin > INT32_MAX)
        return errors::InvalidArgument(name, " must be from 0 to ", INT32_MAX, ", but holds ",
                                       margin);
    }
    return OkStatus();
  }

  int axes() const { return static_cast<int>(sides.size()); }
  int64_t Margin(int axis) const { return margins[2 * axis] + margins[2 * axis + 1]; }

  Integers sides, margins;
  int64_t count = 1;  // The pixels in a block.
};

// These two turn the input's shape, whose sizes may be unknown, into the output's.
Status ToBatchedShape(const Blocks& blocks, TensorShape* shape) {
  int64_t size = shape->dim_size(0);
  if (size >= 0 && __builtin_mul_overflow(size, blocks.count, &size))
    return errors::InvalidArgument("the size of the batch overflows");
  shape->set_dim(0, size);
  for (int d = 0; d < blocks.axes(); ++d) {
    if ((size = shape->dim_size(d + 1)) < 0) continue;
    if (__builtin_add_overflow(size, blocks.Margin(d), &size) || size % blocks.sides[d] != 0) {
      return errors::InvalidArgument("axis ", d + 1, " has size ", size, " with its paddings, ",
                                     "which block_shape's ", blocks.sides[d], " does not divide");
    }
    shape->set_dim(d + 1, size / blocks.sides[d]);
  }
  return OkStatus();
}

Status ToSpatialShape(const Blocks& blocks, TensorShape* shape) {
  int64_t size = shape->dim_size(0);
  if (size >= 0 && size % blocks.count != 0) {
    return errors::InvalidArgument("the batch has size ", size, ", which the product of ",
                                   "block_shape, ", blocks.count, ", does not divide");
  }
  shape->set_dim(0, size < 0 ? -1 : size / blocks.count);
  for (int d = 0; d < blocks.axes(); ++d) {
    if ((size = shape->dim_size(d + 1)) < 0) continue;
    if (__builtin_mul_overflow(size, blocks.sides[d], &size) || size < blocks.Margin(d)) {
      return errors::InvalidArgument("crops takes ", blocks.Margin(d), " from axis ", d + 1,
                                     ", which has size ", size);
    }
    shape->set_dim(d + 1, size - blocks.Margin(d));
  }
  return OkStatus();
}

template <bool kToBatch>
Status FindShape(const Tensor& block_shape, const Tensor& margins, Blocks* blocks,
                 TensorShape* shape) {
  OPFORGE_RETURN_IF_ERROR(
      blocks->Read(block_shape, kToBatch ? "paddings" : "crops", margins, shape->dims()));
  return (kToBatch ? ToBatchedShape : ToSpatialShape)(*blocks, shape);
}

template <bool kToBatch>
Status InferShape(InferenceContext* c) {
  if (!c->RankKnown(c->input(0))) return OkStatus();
  if (c->input_tensor(1) == nullptr || c->input_tensor(2) == nullptr)
    return SetOutputShape(c, c->UnknownShapeOfRank(c->Rank(c->input(0))));
  TensorShape shape = c->ToPartialTensorShape(c->input(0));
  Blocks blocks;
  OPFORGE_RETURN_IF_ERROR(
      FindShape<kToBatch>(*c->input_tensor(1), *c->input_tensor(2), &blocks, &shape));
  return SetOutputShape(c, c->MakeShape(shape.dim_sizes()));
}

// Copies once for each place in a block: the pixels at that place are one stretch of the batch.
template <bool kToBatch>
Status Move(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  TensorShape shape = input.shape();
  Blocks blocks;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      FindShape<kToBatch>(context->input(1), context->input(2), &blocks, &shape));
  OPFORGE_RETURN_IF_ERROR(kToBatch ? AllocateZeros(context, shape, &output)
                                   : context->allocate_output(0, shape, &output));
  const Tensor &images = kToBatch ? input : *output, &batched = kToBatch ? *output : input;
  for (int64_t place = 0; place < blocks.count && images.NumElements() != 0; ++place) {
    Window spatial(images), batch(batched);
    TensorShape block = images.shape();
    batch.Skip(0, place * images.dim_size(0));
    int64_t rest = place;
    for (int d = blocks.axes(); d > 0; rest /= blocks.sides[--d]) {
      const int64_t side = blocks.sides[d - 1], start = rest % side - blocks.margins[2 * d - 2];
      const int64_t skipped = start < 0 ? DivideUp(-start, side) : 0,
                    first = start + skipped * side;
      block.set_dim(d, DivideUp(std::max<int64_t>(images.dim_size(d) - first, 0), side));
      if (block.dim_size(d) == 0) break;
      batch.Skip(d, skipped);
      spatial.Skip(d, first).steps[d] *= side;
    }
    CopyBlock(context, block, kToBatch ? spatial : batch, kToBatch ? batch : spatial);
  }
  return FinishOutput(context, 0);
}

REGISTER_OP("SpaceToBatchND")
    .Input("input: T")
    .Input("block_shape: Tblock_shape[M]")
    .Input("paddings: Tpaddings[M, 2]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tblock_shape: {int32, int64} = DT_INT32")
    .Attr("Tpaddings: {int32, int64} = DT_INT32")
    .SetShapeFn(InferShape<true>)
    .Doc(R"doc(
Cuts the M axes after the batch into blocks, and makes a batch of the pixels at each place in a block.

block_shape: The size of a block.
paddings: The zeros that first go before and after each of those axes.
)doc");

OPFORGE_REGISTER_CPU_FUNCTION("SpaceToBatchND", Move<true>);

REGISTER_OP("BatchToSpaceND")
    .Input("input: T")
    .Input("block_shape: Tblock_shape[M]")
    .Input("crops: Tcrops[M, 2]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tblock_shape: {int32, int64} = DT_INT32")
    .Attr("Tcrops: {int32, int64} = DT_INT32")
    .SetShapeFn(InferShape<false>)
    .Doc(R"doc(
Undoes SpaceToBatchND.

block_shape: The size of a block.
crops: How many pixels are then dropped from the start and the end of each axis.
)doc");

OPFORGE_REGISTER_CPU_FUNCTION("BatchToSpaceND", Move<false>);

}  // namespace
}  // namespace opforge::standard
