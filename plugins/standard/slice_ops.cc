// Cutting a block out of a tensor, and setting one in zeros.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// The axis's `length` may be unknown.
Status CheckSlice(int axis, int64_t length, int64_t begin, int64_t size) {
  const bool within = length < 0 || (begin >= 0 && begin <= length && size <= length - begin);
  if (begin >= 0 && size >= -1 && within) return OkStatus();
  return errors::InvalidArgument("begin is ", begin, " and size is ", size, " for axis ", axis,
                                 ", which is not within ",
                                 length < 0 ? "any tensor" : StrCat("its ", length, " elements"));
}

Status SliceShape(InferenceContext* c) {
  ShapeHandle input = c->input(0), sizes;
  OPFORGE_RETURN_IF_ERROR(WithOneAxisForEach(c, 1, &input));
  OPFORGE_RETURN_IF_ERROR(WithOneAxisForEach(c, 2, &input));
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(2, &sizes));
  OPFORGE_RETURN_IF_ERROR(c->Merge(sizes, c->UnknownShapeOfRank(c->Rank(input)), &sizes));
  if (c->input_tensor(1) == nullptr || c->input_tensor(2) == nullptr)
    return SetOutputShape(c, sizes);
  const Integers begin = ReadIntegers(*c->input_tensor(1));
  Dimensions dimensions = DimensionsOf(sizes);
  for (int d = 0; d < c->Rank(input); ++d) {
    const DimensionHandle length = c->Dim(input, d);
    OPFORGE_RETURN_IF_ERROR(CheckSlice(d, c->Value(length), begin[d], c->Value(dimensions[d])));
    if (!c->ValueKnown(dimensions[d]))
      OPFORGE_RETURN_IF_ERROR(c->Subtract(length, begin[d], &dimensions[d]));
  }
  return SetOutputShape(c, c->MakeShape(dimensions));
}

REGISTER_OP("Slice")
    .Input("input: T")
    .Input("begin: Index")
    .Input("size: Index")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Index: {int32, int64}")
    .SetShapeFn(SliceShape)
    .Doc(R"doc(
Gives a block of a tensor.

begin: The block's first index along each axis.
size: The block's size along each axis, where -1 reaches to the end.
)doc");

Status Slice(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  Integers begin, sizes;
  OPFORGE_RETURN_IF_ERROR(ReadPerAxis("begin", context->input(1), input.dims(), &begin));
  OPFORGE_RETURN_IF_ERROR(ReadPerAxis("size", context->input(2), input.dims(), &sizes));
  Window from(input);
  for (int d = 0; d < input.dims(); ++d) {
    OPFORGE_RETURN_IF_ERROR(CheckSlice(d, input.dim_size(d), begin[d], sizes[d]));
    if (sizes[d] == -1) sizes[d] = input.dim_size(d) - begin[d];
    if (sizes[d] != 0) from.Skip(d, begin[d]);
  }
  return CopyToOutput(context, 0, TensorShape(sizes), from);
}

OPFORGE_REGISTER_CPU_FUNCTION("Slice", Slice);

// Gives the amounts before and after each axis in turn.
Status ReadPaddings(const Tensor& tensor, int rank, Integers* paddings) {
  if (tensor.shape() != TensorShape{rank, 2}) {
    return errors::InvalidArgument("paddings must have shape [", rank, ",2], but has shape ",
                                   tensor.shape());
  }
  *paddings = ReadIntegers(tensor);
  for (int64_t amount : *paddings) {
    if (amount < 0)
      return errors::InvalidArgument("paddings must not be negative, but holds ", amount);
  }
  return OkStatus();
}

Status PadShape(InferenceContext* c) {
  ShapeHandle input = c->input(0);
  const int64_t rank = c->Value(c->Dim(c->input(1), 0));
  if (rank >= 0) OPFORGE_RETURN_IF_ERROR(c->WithRank(input, rank, &input));
  if (c->input_tensor(1) == nullptr)
    return SetOutputShape(c, c->UnknownShapeOfRank(c->Rank(input)));
  Integers paddings;
  OPFORGE_RETURN_IF_ERROR(ReadPaddings(*c->input_tensor(1), c->Rank(input), &paddings));
  Dimensions dimensions = DimensionsOf(input);
  for (size_t i = 0; i < paddings.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(c->Add(dimensions[i / 2], paddings[i], &dimensions[i / 2]));
  }
  return SetOutputShape(c, c->MakeShape(dimensions));
}

REGISTER_OP("Pad")
    .Input("input: T")
    .Input("paddings: Tpaddings[?, 2]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tpaddings: {int32, int64} = DT_INT32")
    .SetShapeFn(PadShape)
    .Doc(R"doc(
Surrounds a tensor with zeros.

paddings: For each axis, how many go before the tensor and how many after it.
)doc");

Status Pad(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  Integers paddings;
  OPFORGE_RETURN_IF_ERROR(ReadPaddings(context->input(1), input.dims(), &paddings));
  Integers sizes(input.shape().dim_sizes().begin(), input.shape().dim_sizes().end());
  for (size_t i = 0; i < paddings.size(); ++i) {
    if (__builtin_add_overflow(sizes[i / 2], paddings[i], &sizes[i / 2])) {
      return errors::InvalidArgument("the size of axis ", i / 2, " overflows when it is padded");
    }
  }
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(AllocateZeros(context, TensorShape(sizes), &output));
  Window to(*output);
  for (int d = 0; d < input.dims() && input.NumElements() != 0; ++d) to.Skip(d, paddings[2 * d]);
  CopyBlock(context, input.shape(), Window(input), to);
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("Pad", Pad);

}  // namespace
}  // namespace opforge::standard
