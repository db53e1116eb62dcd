// Cutting a block out of a tensor.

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

}  // namespace
}  // namespace opforge::standard
