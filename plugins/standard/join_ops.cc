// Joining tensors along an axis, and parting them again.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

// Sets `joined` to the shapes' concatenation, and `offsets` to where each starts along the axis.
Status JoinShapes(const std::vector<TensorShape>& shapes, int64_t axis, TensorShape* joined,
                  Integers* offsets) {
  *joined = shapes[0];
  int64_t length = 0;
  for (const TensorShape& shape : shapes) {
    if (shape.dims() == joined->dims()) joined->set_dim(axis, shape.dim_size(axis));
    if (shape != *joined) {
      return errors::InvalidArgument("the shapes must be equal but for axis ", axis,
                                     ", but shape 0 is ", shapes[0], " and shape ", offsets->size(),
                                     " is ", shape);
    }
    offsets->push_back(length);
    if (__builtin_add_overflow(length, shape.dim_size(axis), &length)) {
      return errors::InvalidArgument("the sizes along axis ", axis, " overflow when added");
    }
  }
  joined->set_dim(axis, length);
  return OkStatus();
}

Status ConcatShape(InferenceContext* c) {
  const int count = c->num_inputs() - 1;
  int rank = InferenceContext::kUnknownRank;
  for (int i = 0; i < count && rank < 0; ++i) rank = c->Rank(c->input(i));
  if (rank < 0) return OkStatus();
  ShapeHandle joined = c->UnknownShapeOfRank(rank);
  if (c->input_tensor(count) == nullptr) return SetOutputShape(c, joined);
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("axis", *c->input_tensor(count), rank, &axis));
  DimensionHandle length = c->MakeDim(0);
  for (int i = 0; i < count; ++i) {
    ShapeHandle shape;
    OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(i), rank, &shape));
    OPFORGE_RETURN_IF_ERROR(c->Add(length, c->Dim(shape, axis), &length));
    OPFORGE_RETURN_IF_ERROR(c->ReplaceDim(shape, axis, length, &shape));
    if (i > 0) OPFORGE_RETURN_IF_ERROR(c->ReplaceDim(joined, axis, length, &joined));
    OPFORGE_RETURN_IF_ERROR(c->Merge(i == 0 ? shape : joined, shape, &joined));
  }
  return SetOutputShape(c, joined);
}

REGISTER_OP("ConcatV2")
    .Input("values: N * T")
    .Input("axis: Tidx")
    .Output("output: T")
    .Attr("N: int >= 2")
    .Attr("T: type")
    .Attr("Tidx: {int32, int64} = DT_INT32")
    .SetShapeFn(ConcatShape)
    .Doc(R"doc(
Joins tensors along one of their axes.

values: Their shapes must be equal along the other axes.
)doc");

Status Concat(OpKernelContext* context) {
  const int count = context->num_inputs() - 1;
  std::vector<TensorShape> shapes;
  for (int i = 0; i < count; ++i) shapes.push_back(context->input(i).shape());
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("axis", context->input(count), shapes[0].dims(), &axis));
  TensorShape joined;
  Integers offsets;
  OPFORGE_RETURN_IF_ERROR(JoinShapes(shapes, axis, &joined, &offsets));
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, joined, &output));
  for (int i = 0; i < count; ++i) {
    CopyBlock(context, shapes[i], Window(context->input(i)),
              Window(*output).Skip(axis, offsets[i]));
  }
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("ConcatV2", Concat);

REGISTER_OP("ConcatOffset")
    .Input("concat_dim: int32[]")
    .Input("shape: N * shape_type[R]")
    .Output("offset: N * shape_type[R]")
    .Attr("N: int >= 2")
    .Attr("shape_type: {int32, int64} = DT_INT32")
    .Doc(R"doc(
Gives where tensors of these shapes start in their concatenation.

offset: For each shape, the `begin` of the Slice that takes its part out again.
)doc");

Status ConcatOffset(OpKernelContext* context) {
  std::vector<TensorShape> shapes(context->num_outputs());
  for (size_t i = 0; i < shapes.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(ReadShape("shape", context->input(i + 1), &shapes[i]));
  }
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("concat_dim", context->input(0), shapes[0].dims(), &axis));
  TensorShape joined;
  Integers offsets;
  OPFORGE_RETURN_IF_ERROR(JoinShapes(shapes, axis, &joined, &offsets));
  Integers begin(joined.dims());
  for (size_t i = 0; i < shapes.size(); ++i) {
    begin[axis] = offsets[i];
    OPFORGE_RETURN_IF_ERROR(SetIntegerOutput(context, i, {begin.size()}, begin));
  }
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("ConcatOffset", ConcatOffset);

Status AxisAttr(const NodeInfo& node, int rank, int64_t* axis) {
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("axis", axis));
  return ResolveAxis("attr 'axis'", rank, axis);
}

// A window on one of the tensors that are stacked along `axis`.
Window Layer(const Tensor& stack, int64_t axis, int64_t index) {
  Window window(stack);
  window.Skip(axis, index).steps.erase(window.steps.begin() + axis);
  return window;
}

REGISTER_OP("Pack")
    .Input("values: N * T[...]")
    .Output("output: T")
    .Attr("N: int >= 1")
    .Attr("T: type")
    .Attr("axis: int = 0")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle shape = c->input(0);
      for (int i = 1; i < c->num_inputs(); ++i)
        OPFORGE_RETURN_IF_ERROR(c->Merge(shape, c->input(i), &shape));
      if (!c->RankKnown(shape)) return OkStatus();
      int64_t axis = 0;
      OPFORGE_RETURN_IF_ERROR(AxisAttr(*c, c->Rank(shape) + 1, &axis));
      Dimensions dimensions = DimensionsOf(shape);
      dimensions.insert(dimensions.begin() + axis, c->MakeDim(c->num_inputs()));
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Stacks tensors of one shape along a new axis.

axis: The new axis of the output.
)doc");

Status Pack(OpKernelContext* context) {
  const TensorShape& part = context->input(0).shape();
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(AxisAttr(*context, part.dims() + 1, &axis));
  TensorShape shape = part;
  shape.InsertDim(axis, context->num_inputs());
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(0, shape, &output));
  for (int i = 0; i < context->num_inputs(); ++i) {
    CopyBlock(context, part, Window(context->input(i)), Layer(*output, axis, i));
  }
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("Pack", Pack);

// Sizes may be unknown.
Status UnpackedAxis(const NodeInfo& node, const TensorShape& shape, int64_t* axis) {
  OPFORGE_RETURN_IF_ERROR(AxisAttr(node, shape.dims(), axis));
  const int64_t size = shape.dim_size(*axis);
  if (size < 0 || size == node.num_outputs()) return OkStatus();
  return errors::InvalidArgument("attr 'num' is ", node.num_outputs(), ", but axis ", *axis,
                                 " has size ", size);
}

REGISTER_OP("Unpack")
    .Input("value: T")
    .Output("output: num * T")
    .Attr("num: int >= 0")
    .Attr("T: type")
    .Attr("axis: int = 0")
    .SetShapeFn([](InferenceContext* c) {
      if (!c->RankKnown(c->input(0))) return OkStatus();
      int64_t axis = 0;
      OPFORGE_RETURN_IF_ERROR(UnpackedAxis(*c, c->ToPartialTensorShape(c->input(0)), &axis));
      Dimensions dimensions = DimensionsOf(c->input(0));
      dimensions.erase(dimensions.begin() + axis);
      for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->MakeShape(dimensions));
      return OkStatus();
    })
    .Doc(R"doc(
Undoes Pack: parts a tensor into those that are stacked along an axis.

num: The size of that axis.
)doc");

Status Unpack(OpKernelContext* context) {
  const Tensor& value = context->input(0);
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(UnpackedAxis(*context, value.shape(), &axis));
  TensorShape part = value.shape();
  part.RemoveDim(axis);
  for (int i = 0; i < context->num_outputs(); ++i) {
    OPFORGE_RETURN_IF_ERROR(CopyToOutput(context, i, part, Layer(value, axis, i)));
  }
  return OkStatus();
}

OPFORGE_REGISTER_CPU_FUNCTION("Unpack", Unpack);

}  // namespace
}  // namespace opforge::standard
