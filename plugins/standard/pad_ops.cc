// Surrounding a tensor with zeros, with a constant, or with its own mirror image.

#include <string_view>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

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

REGISTER_OP("PadV2")
    .Input("input: T")
    .Input("paddings: Tpaddings[?, 2]")
    .Input("constant_values: T[]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tpaddings: {int32, int64} = DT_INT32")
    .SetShapeFn(PadShape)
    .Doc("The same as Pad, with constant_values in place of zero.");

REGISTER_OP("MirrorPad")
    .Input("input: T")
    .Input("paddings: Tpaddings[?, 2]")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tpaddings: {int32, int64} = DT_INT32")
    .Attr("mode: {'REFLECT', 'SYMMETRIC'}")
    .SetShapeFn(PadShape)
    .Doc(R"doc(
Surrounds a tensor with its own mirror image.

paddings: For each axis, how many elements go before the tensor and how many after it.
mode: SYMMETRIC repeats the element at the edge, and REFLECT does not.
)doc");

Status FindPaddedShape(OpKernelContext* context, Integers* paddings, TensorShape* shape) {
  *shape = context->input(0).shape();
  OPFORGE_RETURN_IF_ERROR(ReadPaddings(context->input(1), shape->dims(), paddings));
  for (int i = 0; i < 2 * shape->dims(); ++i) {
    int64_t size = 0;
    if (__builtin_add_overflow(shape->dim_size(i / 2), (*paddings)[i], &size)) {
      return errors::InvalidArgument("the size of axis ", i / 2, " overflows when it is padded");
    }
    shape->set_dim(i / 2, size);
  }
  return OkStatus();
}

// Copies the input into the output, and returns a window on it there.
Window CopyInside(OpKernelContext* context, const Integers& paddings, const Tensor& output) {
  const Tensor& input = context->input(0);
  Window inside(output);
  for (int d = 0; d < input.dims() && input.NumElements() != 0; ++d)
    inside.Skip(d, paddings[2 * d]);
  CopyBlock(context, input.shape(), Window(input), inside);
  return inside;
}

Status Pad(OpKernelContext* context) {
  Integers paddings;
  TensorShape shape;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(FindPaddedShape(context, &paddings, &shape));
  OPFORGE_RETURN_IF_ERROR(context->num_inputs() == 2
                              ? AllocateZeros(context, shape, &output)
                              : AllocateFilled(context, shape, context->input(2).data(), &output));
  CopyInside(context, paddings, *output);
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("Pad", Pad);
OPFORGE_REGISTER_CPU_FUNCTION("PadV2", Pad);

Status MirrorPad(OpKernelContext* context) {
  std::string_view mode;
  Integers paddings;
  TensorShape shape, done = context->input(0).shape();
  OPFORGE_RETURN_IF_ERROR(context->GetAttr("mode", &mode));
  OPFORGE_RETURN_IF_ERROR(FindPaddedShape(context, &paddings, &shape));
  const int64_t edge = mode == "REFLECT" ? 1 : 0;
  for (int i = 0; i < 2 * shape.dims(); ++i) {
    if (paddings[i] == 0 || paddings[i] <= done.dim_size(i / 2) - edge) continue;
    return errors::InvalidArgument("paddings holds ", paddings[i], " for axis ", i / 2, ", but ",
                                   mode, " needs it to be ", edge == 1 ? "less than" : "at most",
                                   " that axis's size, ", done.dim_size(i / 2));
  }
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
  if (output->NumElements() == 0) return OkStatus();
  // The part of the output that is done grows by one axis at a time, from the last.
  Window corner = CopyInside(context, paddings, *output);
  for (int d = shape.dims(); d-- > 0;) {
    const int64_t size = done.dim_size(d), before = paddings[2 * d], after = paddings[2 * d + 1];
    const auto mirror = [&](int64_t count, int64_t last_source, int64_t first_target) {
      if (count == 0) return;
      Window from = Window(corner).Skip(d, last_source);
      from.steps[d] = -from.steps[d];
      done.set_dim(d, count);
      CopyBlock(context, done, from, Window(corner).Skip(d, first_target));
    };
    mirror(before, before - 1 + edge, -before);
    mirror(after, size - 1 - edge, size);
    corner.Skip(d, -before);
    done.set_dim(d, shape.dim_size(d));
  }
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("MirrorPad", MirrorPad);

}  // namespace
}  // namespace opforge::standard
