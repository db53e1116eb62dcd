// The interfaces of modern_ops.cc, with shape functions in each of the forms that occur.

#include "third_party/tensorflow/core/framework/common_shape_fns.h"
#include "third_party/tensorflow/core/framework/op.h"

namespace tf = tensorflow;
using tf::shape_inference::DimensionHandle;
using tf::shape_inference::InferenceContext;
using tf::shape_inference::ShapeHandle;

static tf::Status RowSumsShape(InferenceContext* c) {
  ShapeHandle x;
  TF_RETURN_WITH_CONTEXT_IF_ERROR(c->WithRankAtLeast(c->input(0), 2, &x), "for x");
  c->set_output(0, c->Vector(c->Dim(x, 0)));
  return absl::OkStatus();
}

REGISTER_OP("RowSums")
    .Input("x: T")
    .Output("sums: T")
    .Attr("T: {half, float, int64}")
    .SetShapeFn(RowSumsShape);

REGISTER_OP("SquareOnThreads")
    .Input("x: int32")
    .Output("y: int32")
    .Attr("how: string")
    .SetShapeFn(tf::shape_inference::UnchangedShape);

REGISTER_OP("Fail")
    .Input("x: int32")
    .Output("y: int32")
    .Attr("how: string")
    .SetShapeFn([](InferenceContext* c) {
      return tf::shape_inference::UnchangedShapeWithRankAtLeast(c, 1);
    });

REGISTER_OP("Show")
    .Input("values: Types")
    .Output("copies: Types")
    .Output("text: string")
    .Attr("Types: list(type)")
    .Attr("flags: list(bool) = [True, false]")
    .Attr("words: list(string) = [\"a\", 'b']")
    .Attr("shape: shape")
    .Attr(tf::GetPaddingAttrString());

REGISTER_OP("AddToTotal")
    .Input("total: resource")
    .Input("x: int64")
    .Output("sum: int64")
    .SetIsStateful();

REGISTER_OP("Windows")
    .Input("x: float")
    .Output("y: float")
    .Attr(tf::GetPaddingAttrString())
    .SetShapeFn([](InferenceContext* c) -> tf::Status {
      tf::Padding padding;
      DimensionHandle count;
      TF_RETURN_IF_ERROR(c->GetAttr("padding", &padding));
      TF_RETURN_IF_ERROR(
          tf::GetWindowedOutputSizeFromDims(c, c->Dim(c->input(0), 0), 3, 2, padding, &count));
      c->set_output(0, c->MakeShape({count, InferenceContext::kUnknownDim}));
      return tf::OkStatus();
    });

REGISTER_OP("SecondShape").Input("x: float").Output("y: float").SetShapeFn([](InferenceContext* c) {
  c->set_output(0, c->input(1));
  return tf::Status();
});
