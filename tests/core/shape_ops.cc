// Ops with no kernels, for their shapes.

#include "opforge/op.h"

namespace {

using namespace opforge;

REGISTER_OP("Windows")
    .Attr("size: int")
    .Attr("stride: int")
    .Input("x: float[..., L]")
    .Output("y: float[..., (L - size) / stride + 1, size]");
REGISTER_OP("SameLead")
    .Input("a: float[..., 2]")
    .Input("b: float[...]")
    .Output("y: float[...]")
    .Output("z: float[?, 2]");

// Applies the InferenceContext method that `method` names.
Status Apply(InferenceContext* c, const string& method, int64 n, ShapeHandle* out) {
  const ShapeHandle a = c->input(0), b = c->input(1);
  ShapeHandle other;
  if (method == "WithRank") return c->WithRank(a, n, out);
  if (method == "WithRankAtLeast") return c->WithRankAtLeast(a, n, out);
  if (method == "WithRankAtMost") return c->WithRankAtMost(a, n, out);
  if (method == "Merge") return c->Merge(a, b, out);
  if (method == "MergePrefix") return c->MergePrefix(a, b, out, &other);
  if (method == "Subshape") return c->Subshape(a, n, out);
  if (method == "Backwards") return c->Subshape(a, -1, 0, -1, out);
  if (method == "Concatenate") return c->Concatenate(a, b, out);
  if (method == "ReplaceDim") return c->ReplaceDim(a, n, c->MakeDim(9), out);
  if (method == "Broadcast") return shape_inference::BroadcastShapes(c, a, b, out);
  if (method == "FromTensor") return c->MakeShapeFromShapeTensor(1, out);

  DimensionHandle dim = c->Dim(a, 0);
  if (method == "NumElements") dim = c->NumElements(a);
  if (method == "WithValue") OPFORGE_RETURN_IF_ERROR(c->WithValue(dim, n, &dim));
  if (method == "Add") OPFORGE_RETURN_IF_ERROR(c->Add(dim, n, &dim));
  if (method == "Subtract") OPFORGE_RETURN_IF_ERROR(c->Subtract(dim, n, &dim));
  if (method == "Multiply") OPFORGE_RETURN_IF_ERROR(c->Multiply(dim, n, &dim));
  if (method == "Divide") OPFORGE_RETURN_IF_ERROR(c->Divide(dim, n, true, &dim));
  if (method == "Min") OPFORGE_RETURN_IF_ERROR(c->Min(dim, n, &dim));
  if (method == "Max") OPFORGE_RETURN_IF_ERROR(c->Max(dim, n, &dim));
  if (method == "Axis")
    OPFORGE_RETURN_IF_ERROR(c->MakeDimForScalarInputWithNegativeIndexing(1, c->Rank(a), &dim));
  if (method == "KeepsIdentity") {
    DimensionHandle same;
    OPFORGE_RETURN_IF_ERROR(c->Concatenate(b, a, &other));
    OPFORGE_RETURN_IF_ERROR(c->Multiply(c->Dim(other, -1), 1, &same));
    dim = c->MakeDim(same.SameHandle(dim) && !c->Dim(b, 0).SameHandle(dim));
  }
  *out = c->Vector(dim);
  return OkStatus();
}

REGISTER_OP("Infers")
    .Attr("method: string")
    .Attr("n: int")
    .Input("a: float")
    .Input("b: int32")
    .Output("y: float")
    .SetShapeFn([](InferenceContext* c) {
      string method;
      int64 n = 0;
      ShapeHandle shape;
      OPFORGE_RETURN_IF_ERROR(c->GetAttr("method", &method));
      OPFORGE_RETURN_IF_ERROR(c->GetAttr("n", &n));
      OPFORGE_RETURN_IF_ERROR(Apply(c, method, n, &shape));
      return c->set_output("y", {shape});
    });

}  // namespace
