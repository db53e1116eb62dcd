// Permuting dimensions.

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

Status Invert(std::string_view name, const Integers& permutation, Integers* inverse) {
  const auto count = static_cast<int64_t>(permutation.size());
  inverse->assign(count, -1);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = permutation[i];
    const bool in_range = value >= 0 && value < count;
    if (!in_range || (*inverse)[value] >= 0) {
      return errors::InvalidArgument(name, " must hold each of 0 to ", count - 1,
                                     " once, but holds ", value, in_range ? " twice" : "");
    }
    (*inverse)[value] = i;
  }
  return OkStatus();
}

Status ReadPermutation(const Tensor& tensor, int rank, Integers* permutation) {
  OPFORGE_RETURN_IF_ERROR(ReadPerAxis("perm", tensor, rank, permutation));
  for (int64_t& axis : *permutation) OPFORGE_RETURN_IF_ERROR(ResolveAxis("perm", rank, &axis));
  Integers inverse;
  return Invert("perm", *permutation, &inverse);
}

REGISTER_OP("Transpose")
    .Input("x: T")
    .Input("perm: Tperm")
    .Output("y: T")
    .Attr("T: type")
    .Attr("Tperm: {int32, int64} = DT_INT32")
    .SetShapeFn([](InferenceContext* c) {
      ShapeHandle x = c->input(0);
      OPFORGE_RETURN_IF_ERROR(WithOneAxisForEach(c, 1, &x));
      if (c->input_tensor(1) == nullptr)
        return SetOutputShape(c, c->UnknownShapeOfRank(c->Rank(x)));
      Integers permutation;
      OPFORGE_RETURN_IF_ERROR(ReadPermutation(*c->input_tensor(1), c->Rank(x), &permutation));
      Dimensions dimensions;
      for (int64_t axis : permutation) dimensions.push_back(c->Dim(x, axis));
      return SetOutputShape(c, c->MakeShape(dimensions));
    })
    .Doc(R"doc(
Permutes a tensor's dimensions.

perm: For each axis of y, the axis of x that it is.
)doc");

Status Transpose(OpKernelContext* context) {
  const Tensor& x = context->input(0);
  Integers permutation;
  OPFORGE_RETURN_IF_ERROR(ReadPermutation(context->input(1), x.dims(), &permutation));
  Window from(x);
  const Integers steps = from.steps;
  TensorShape shape;
  for (int d = 0; d < x.dims(); ++d) {
    shape.AddDim(x.dim_size(permutation[d]));
    from.steps[d] = steps[permutation[d]];
  }
  return CopyToOutput(context, 0, shape, from);
}

OPFORGE_REGISTER_CPU_FUNCTION("Transpose", Transpose);

REGISTER_OP("InvertPermutation")
    .Input("x: T[N]")
    .Output("y: T[N]")
    .Attr("T: {int32, int64} = DT_INT32")
    .Doc("Gives the permutation that undoes x: y[x[i]] = i.");

Status InvertPermutation(OpKernelContext* context) {
  Integers inverse;
  OPFORGE_RETURN_IF_ERROR(Invert("x", ReadIntegers(context->input(0)), &inverse));
  return SetIntegerOutput(context, 0, {inverse.size()}, inverse);
}

OPFORGE_REGISTER_CPU_FUNCTION("InvertPermutation", InvertPermutation);

}  // namespace
}  // namespace opforge::standard
