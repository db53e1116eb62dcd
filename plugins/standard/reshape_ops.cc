// The ops that give the same elements, in the same order and memory, under another shape.

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

Status SetReshapedOutput(OpKernelContext* context, const TensorShape& shape) {
  Tensor output;
  if (!output.CopyFrom(context->input(0), shape)) {
    return errors::InvalidArgument("a tensor of shape ", context->input(0).shape(), " has ",
                                   context->input(0).NumElements(),
                                   " elements, so it cannot take the shape ", shape);
  }
  context->set_output(0, output);
  return OkStatus();
}

// The product of the sizes that are known, and the other dimensions.
struct Factors {
  DimensionHandle known;
  Dimensions unknown;
};

Status Factorize(InferenceContext* c, ShapeHandle shape, Factors* factors) {
  factors->known = c->MakeDim(1);
  for (DimensionHandle dim : DimensionsOf(shape)) {
    if (c->ValueKnown(dim)) {
      OPFORGE_RETURN_IF_ERROR(c->Multiply(factors->known, dim, &factors->known));
    } else {
      factors->unknown.push_back(dim);
    }
  }
  return OkStatus();
}

Status ReshapeShape(InferenceContext* c) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(1, &shape));
  c->set_output(0, shape);
  if (!c->RankKnown(shape) || !c->RankKnown(c->input(0))) return OkStatus();
  Factors from, to;
  OPFORGE_RETURN_IF_ERROR(Factorize(c, c->input(0), &from));
  OPFORGE_RETURN_IF_ERROR(Factorize(c, shape, &to));
  const int64_t have = c->Value(from.known), want = c->Value(to.known);
  const bool divides = want == 0 ? have == 0 : have % want == 0;
  if (from.unknown.empty() && (to.unknown.empty() ? have != want : !divides)) {
    return errors::InvalidArgument("a tensor of ", have, " elements cannot take the shape ",
                                   c->DebugString(shape));
  }
  if (to.unknown.size() != 1 || want == 0 || !divides) return OkStatus();

  // Known sizes cancel first, so that a batch size which only passes through keeps its identity.
  DimensionHandle missing = c->MakeDim(have / want);
  for (DimensionHandle dim : from.unknown)
    OPFORGE_RETURN_IF_ERROR(c->Multiply(missing, dim, &missing));
  Dimensions dimensions = DimensionsOf(shape);
  for (DimensionHandle& dim : dimensions) dim = c->ValueKnown(dim) ? dim : missing;
  return SetOutputShape(c, c->MakeShape(dimensions));
}

REGISTER_OP("Reshape")
    .Input("tensor: T")
    .Input("shape: Tshape")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tshape: {int32, int64} = DT_INT32")
    .SetShapeFn(ReshapeShape)
    .Doc(R"doc(
Gives a tensor's elements under another shape, with no copy.

shape: The new sizes. One may be -1, which stands for the size that makes the elements fit.
)doc");

// The product of the sizes other than 0.
int64_t NonzeroProduct(TensorShape shape) {
  for (int d = 0; d < shape.dims(); ++d)
    shape.set_dim(d, shape.dim_size(d) == 0 ? 1 : shape.dim_size(d));
  return shape.num_elements();
}

Status Reshape(OpKernelContext* context) {
  const Tensor& input = context->input(0);
  OPFORGE_RETURN_IF_ERROR(CheckRank("shape", context->input(1).shape(), 1));
  TensorShape shape(ReadIntegers(context->input(1)));
  const Span<int64_t> sizes = shape.dim_sizes();
  const int64_t open = std::find(sizes.begin(), sizes.end(), -1) - sizes.begin();
  if (open == shape.dims()) return SetReshapedOutput(context, shape);

  TensorShape others = shape;
  others.RemoveDim(open);
  if (others.num_elements() < 0) {
    return errors::InvalidArgument("the shape ", shape,
                                   " is too large, or has a negative size other than one -1");
  }
  // Where both are empty, their other sizes decide.
  const bool both_empty = others.num_elements() == 0 && input.NumElements() == 0;
  const int64_t count = both_empty ? NonzeroProduct(input.shape()) : input.NumElements();
  if (count % NonzeroProduct(others) == 0) shape.set_dim(open, count / NonzeroProduct(others));
  return SetReshapedOutput(context, shape);
}

REGISTER_KERNEL_BUILDER(
    Name("Reshape").Device(DEVICE_DEFAULT).HostMemory("shape").WritesAllOutputs(),
    FunctionKernel<Reshape>);

REGISTER_OP("ExpandDims")
    .Input("input: T")
    .Input("dim: Tdim")
    .Output("output: T")
    .Attr("T: type")
    .Attr("Tdim: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      const int rank = c->Rank(c->input(0));
      if (rank < 0) return OkStatus();
      if (c->input_tensor(1) == nullptr) return SetOutputShape(c, c->UnknownShapeOfRank(rank + 1));
      int64_t axis = 0;
      OPFORGE_RETURN_IF_ERROR(ReadAxis("dim", *c->input_tensor(1), rank + 1, &axis));
      Dimensions dimensions = DimensionsOf(c->input(0));
      dimensions.insert(dimensions.begin() + axis, c->MakeDim(1));
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Adds a dimension of size 1, with no copy.

dim: The new dimension's axis in the output.
)doc");

Status ExpandDims(OpKernelContext* context) {
  TensorShape shape = context->input(0).shape();
  int64_t axis = 0;
  OPFORGE_RETURN_IF_ERROR(ReadAxis("dim", context->input(1), shape.dims() + 1, &axis));
  shape.InsertDim(axis, 1);
  return SetReshapedOutput(context, shape);
}

REGISTER_KERNEL_BUILDER(
    Name("ExpandDims").Device(DEVICE_DEFAULT).HostMemory("dim").WritesAllOutputs(),
    FunctionKernel<ExpandDims>);

// The axes that Squeeze leaves of a shape whose sizes may be unknown.
Status KeptAxes(const NodeInfo& node, const TensorShape& shape, Integers* kept) {
  Integers named;
  OPFORGE_RETURN_IF_ERROR(node.GetAttr("squeeze_dims", &named));
  for (int64_t& axis : named) {
    OPFORGE_RETURN_IF_ERROR(ResolveAxis("squeeze_dims", shape.dims(), &axis));
    if (shape.dim_size(axis) != 1 && shape.dim_size(axis) != InferenceContext::kUnknownDim) {
      return errors::InvalidArgument("squeeze_dims names axis ", axis, ", whose size is ",
                                     shape.dim_size(axis), " and not 1");
    }
  }
  for (int d = 0; d < shape.dims(); ++d) {
    const bool is_named = std::find(named.begin(), named.end(), d) != named.end();
    if (named.empty() ? shape.dim_size(d) != 1 : !is_named) kept->push_back(d);
  }
  return OkStatus();
}

REGISTER_OP("Squeeze")
    .Input("input: T")
    .Output("output: T")
    .Attr("T: type")
    .Attr("squeeze_dims: list(int) >= 0 = []")
    .SetShapeFn([](InferenceContext* c) {
      Integers named, kept;
      OPFORGE_RETURN_IF_ERROR(c->GetAttr("squeeze_dims", &named));
      const ShapeHandle input = c->input(0);
      if (named.empty() ? !c->FullyDefined(input) : !c->RankKnown(input)) return OkStatus();
      OPFORGE_RETURN_IF_ERROR(KeptAxes(*c, c->ToPartialTensorShape(input), &kept));
      Dimensions dimensions;
      for (int64_t d : kept) dimensions.push_back(c->Dim(input, d));
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Removes dimensions of size 1, with no copy.

squeeze_dims: The axes to remove. If there are none, all those of size 1.
)doc");

Status Squeeze(OpKernelContext* context) {
  const TensorShape& input = context->input(0).shape();
  Integers kept;
  OPFORGE_RETURN_IF_ERROR(KeptAxes(*context, input, &kept));
  TensorShape shape;
  for (int64_t d : kept) shape.AddDim(input.dim_size(d));
  return SetReshapedOutput(context, shape);
}

REGISTER_KERNEL_BUILDER(Name("Squeeze").Device(DEVICE_DEFAULT).WritesAllOutputs(),
                        FunctionKernel<Squeeze>);

}  // namespace
}  // namespace opforge::standard
