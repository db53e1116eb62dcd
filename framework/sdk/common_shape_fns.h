// Shape functions that many ops share. Pass one to SetShapeFn, or call it from your own.

#ifndef OPFORGE_SDK_COMMON_SHAPE_FNS_H_
#define OPFORGE_SDK_COMMON_SHAPE_FNS_H_

#include "opforge/base/status.h"
#include "opforge/sdk/inference_context.h"

namespace opforge::shape_inference {

// Output 0 has the shape of input 0.
inline Status UnchangedShape(InferenceContext* c) {
  c->set_output(0, c->input(0));
  return OkStatus();
}

// Output 0 has the shape of input 0, which must have this rank.
inline Status UnchangedShapeWithRank(InferenceContext* c, int32_t rank) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(0), rank, &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Output 0 has the shape of input 0, which must have this rank or a higher one.
inline Status UnchangedShapeWithRankAtLeast(InferenceContext* c, int32_t rank) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->WithRankAtLeast(c->input(0), rank, &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Output 0 has the shape of input 0, which must have this rank or a lower one.
inline Status UnchangedShapeWithRankAtMost(InferenceContext* c, int32_t rank) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->WithRankAtMost(c->input(0), rank, &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// The op has no outputs, and its inputs are not checked.
inline Status NoOutputs(InferenceContext* /*c*/) { return OkStatus(); }

// Nothing is known of any output.
inline Status UnknownShape(InferenceContext* c) {
  for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->UnknownShape());
  return OkStatus();
}

// Output 0 is a scalar.
inline Status ScalarShape(InferenceContext* c) {
  c->set_output(0, c->Scalar());
  return OkStatus();
}

// Inputs 0 and 1 must have the same shape, and output 0 has that shape too.
inline Status MergeBothInputsShapeFn(InferenceContext* c) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->Merge(c->input(0), c->input(1), &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Output 0 has the shape in the attr "shape".
inline Status ExplicitShape(InferenceContext* c) {
  PartialTensorShape attr;
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->GetAttr("shape", &attr));
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromPartialTensorShape(attr, &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Input 0 is a vector of sizes, and output 0 has the shape with those sizes.
inline Status RandomShape(InferenceContext* c) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Gives the shape that `a` and `b` broadcast to, by NumPy's rules.
inline Status BroadcastShapes(InferenceContext* c, ShapeHandle a, ShapeHandle b, ShapeHandle* out) {
  *out = c->UnknownShape();
  if (!c->RankKnown(a) || !c->RankKnown(b)) return OkStatus();
  *out = c->Rank(a) >= c->Rank(b) ? a : b;
  for (int32_t d = -1; - d <= c->Rank(a) && -d <= c->Rank(b); --d) {
    const DimensionHandle x = c->Dim(a, d), y = c->Dim(b, d);
    DimensionHandle size;
    if (c->Value(x) == 1 || c->Value(y) == 1 || x.SameHandle(y)) {
      size = c->Value(x) == 1 ? y : x;
    } else if (!c->ValueKnown(x) && !c->ValueKnown(y)) {
      size = c->UnknownDim();  // Either may turn out to be 1.
    } else {
      OPFORGE_RETURN_IF_ERROR(c->Merge(x, y, &size));
    }
    OPFORGE_RETURN_IF_ERROR(c->ReplaceDim(*out, d, size, out));
  }
  return OkStatus();
}

// Output 0 has the shape that inputs 0 and 1 broadcast to.
inline Status BroadcastBinaryOpShapeFn(InferenceContext* c) {
  ShapeHandle shape;
  OPFORGE_RETURN_IF_ERROR(BroadcastShapes(c, c->input(0), c->input(1), &shape));
  c->set_output(0, shape);
  return OkStatus();
}

// Output 0 has the shape of a matrix product, given the attrs "transpose_a" and "transpose_b".
inline Status MatMulShape(InferenceContext* c) {
  ShapeHandle a, b;
  bool transpose_a = false, transpose_b = false;
  OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(0), 2, &a));
  OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(1), 2, &b));
  OPFORGE_RETURN_IF_ERROR(c->GetAttr("transpose_a", &transpose_a));
  OPFORGE_RETURN_IF_ERROR(c->GetAttr("transpose_b", &transpose_b));
  DimensionHandle inner;
  OPFORGE_RETURN_IF_ERROR(
      c->Merge(c->Dim(a, transpose_a ? 0 : 1), c->Dim(b, transpose_b ? 1 : 0), &inner));
  c->set_output(0, c->Matrix(c->Dim(a, transpose_a ? 1 : 0), c->Dim(b, transpose_b ? 0 : 1)));
  return OkStatus();
}

}  // namespace opforge::shape_inference

#endif  // OPFORGE_SDK_COMMON_SHAPE_FNS_H_
