// Cutting a tensor into parts along an axis, and repeating one.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// Gives the length of each part. `listed` is null for equal parts. An unknown `length` leaves -1
// for the parts that depend on it.
Status FindLengths(const Tensor* listed, int count, int64_t length, Integers* lengths) {
  if (listed == nullptr) {
    lengths->assign(count, length < 0 ? -1 : length / count);
    if (length < 0 || length % count == 0) return OkStatus();
    return errors::InvalidArgument("attr 'num_split' is ", count,
                                   ", which does not divide the axis's size, ", length);
  }
  OPFORGE_RETURN_IF_ERROR(ReadVector("size_splits", *listed, lengths));
  const auto open = std::find(lengths->begin(), lengths->end(), -1);
  int64_t total = 0;
  bool is_valid = listed->NumElements() == count;
  for (auto part = lengths->begin(); part != lengths->end(); ++part) {
    if (part != open) is_valid &= *part >= 0 && !__builtin_add_overflow(total, *part, &total);
  }
  if (length >= 0) is_valid &= open == lengths->end() ? total == length : total <= length;
  if (!is_valid) {
    return errors::InvalidArgument("size_splits must hold ", count, " sizes that add up to ",
                                   length < 0 ? "the axis's size" : StrCat(length),
                                   ", of which one may be -1, but is [", StrJoin(*lengths, ","),
                                   "]");
  }
  if (length >= 0 && open != lengths->end()) *open = length - total;
  return OkStatus();
}

// Split and SplitV take their arguments in different places. `kSizes` is -1 for equal parts.
template <int kValue, int kAxis, int kSizes>
struct Splitter {
  static Status Shape(InferenceContext* c) {
    const ShapeHandle value = c->input(kValue);
    if (!c->RankKnown(value)) return OkStatus();
    const int count = c->num_outputs();
    for (int i = 0; i < count; ++i) c->set_output(i, c->UnknownShapeOfRank(c->Rank(value)));
    if (c->input_tensor(kAxis) == nullptr) return OkStatus();
    int64_t axis = 0;
    OPFORGE_RETURN_IF_ERROR(ReadAxis("split_dim", *c->input_tensor(kAxis), c->Rank(value), &axis));
    Dimensions dimensions = DimensionsOf(value);
    Integers lengths(count, -1);
    const Tensor* listed = kSizes < 0 ? nullptr : c->input_tensor(kSizes);
    if (kSizes < 0 || listed != nullptr) {
      OPFORGE_RETURN_IF_ERROR(FindLengths(listed, count, c->Value(dimensions[axis]), &lengths));
    }
    for (int i = 0; i < count; ++i) {
      dimensions[axis] = c->MakeDim(lengths[i]);
      c->set_output(i, c->MakeShape(dimensions));
    }
    return OkStatus();
  }

  static Status Compute(OpKernelContext* context) {
    const Tensor& value = context->input(kValue);
    int64_t axis = 0;
    Integers lengths;
    OPFORGE_RETURN_IF_ERROR(ReadAxis("split_dim", context->input(kAxis), value.dims(), &axis));
    OPFORGE_RETURN_IF_ERROR(FindLengths(kSizes < 0 ? nullptr : &context->input(kSizes),
                                        context->num_outputs(), value.dim_size(axis), &lengths));
    Window from(value);
    TensorShape part = value.shape();
    for (int i = 0; i < context->num_outputs(); from.Skip(axis, lengths[i++])) {
      part.set_dim(axis, lengths[i]);
      OPFORGE_RETURN_IF_ERROR(CopyToOutput(context, i, part, from));
    }
    return OkStatus();
  }
};

using EqualParts = Splitter<1, 0, -1>;
using ListedParts = Splitter<0, 2, 1>;

REGISTER_OP("Split")
    .Input("split_dim: int32[]")
    .Input("value: T")
    .Output("output: num_split * T")
    .Attr("num_split: int >= 1")
    .Attr("T: type")
    .SetShapeFn(EqualParts::Shape)
    .Doc("Cuts a tensor into equal parts along the axis split_dim.");

OPFORGE_REGISTER_CPU_FUNCTION("Split", EqualParts::Compute);

REGISTER_OP("SplitV")
    .Input("value: T")
    .Input("size_splits: Tlen[num_split]")
    .Input("split_dim: int32[]")
    .Output("output: num_split * T")
    .Attr("num_split: int >= 1")
    .Attr("T: type")
    .Attr("Tlen: {int32, int64} = DT_INT64")
    .SetShapeFn(ListedParts::Shape)
    .Doc(R"doc(
Cuts a tensor into parts of given sizes along the axis split_dim.

size_splits: The size of each part. One may be -1, for what the others leave.
)doc");

OPFORGE_REGISTER_CPU_FUNCTION("SplitV", ListedParts::Compute);

Status ReadMultiples(const Tensor& tensor, int rank, Integers* multiples) {
  OPFORGE_RETURN_IF_ERROR(ReadPerAxis("multiples", tensor, rank, multiples));
  for (const int64_t multiple : *multiples) {
    if (multiple < 0)
      return errors::InvalidArgument("multiples must not be negative, but holds ", multiple);
  }
  return OkStatus();
}

REGISTER_OP("Tile")
    .Input("input: T")
    .Input("multiples: Tmultiples")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tmultiples: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle input = c->input(0);
      OPFORGE_RETURN_IF_ERROR(WithOneAxisForEach(c, 1, &input));
      if (c->input_tensor(1) == nullptr)
        return SetOutputShape(c, c->UnknownShapeOfRank(c->Rank(input)));
      Integers multiples;
      OPFORGE_RETURN_IF_ERROR(ReadMultiples(*c->input_tensor(1), c->Rank(input), &multiples));
      Dimensions dimensions = DimensionsOf(input);
      for (size_t d = 0; d < multiples.size(); ++d)
        OPFORGE_RETURN_IF_ERROR(c->Multiply(dimensions[d], multiples[d], &dimensions[d]));
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Repeats a whole tensor.

multiples: How many copies lie along each axis.
)doc");

Status Repeat(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  Integers multiples, sizes(input.dims());
  OPFORGE_RETURN_IF_ERROR(ReadMultiples(context->input(1), input.dims(), &multiples));
  for (int d = 0; d < input.dims(); ++d) {
    if (__builtin_mul_overflow(input.dim_size(d), multiples[d], &sizes[d]))
      return errors::InvalidArgument("the size of axis ", d, " overflows when it is repeated");
  }
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, TensorShape(sizes), &output));
  if (output->NumElements() == 0) return OkStatus();
  const Window from(input), to(*output);
  Walk walk({to.data, from.data});
  for (int d = input.dims(); d-- > 0;) {
    walk.AddAxis(input.dim_size(d), {to.steps[d], from.steps[d]});
    walk.AddAxis(multiples[d], {to.steps[d] * input.dim_size(d), 0});
  }
  walk.Run(context, CopyLoop(from.element_bytes));
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("Tile", Repeat);

}  // namespace
}  // namespace opforge::standard
