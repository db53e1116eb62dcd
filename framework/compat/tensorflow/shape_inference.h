// InferenceContext and the common shape functions.

#ifndef OPFORGE_COMPAT_SHAPE_INFERENCE_H_
#define OPFORGE_COMPAT_SHAPE_INFERENCE_H_

#include <functional>
#include <vector>

#include "opforge/compat/missing_input.h"
#include "opforge/compat/node_def.h"
#include "opforge/compat/padding.h"
#include "opforge/compat/tensor.h"

namespace tensorflow {
namespace shape_inference {

using ::opforge::shape_inference::BroadcastBinaryOpShapeFn;
using ::opforge::shape_inference::DimensionHandle;
using ::opforge::shape_inference::DimensionOrConstant;
using ::opforge::shape_inference::ExplicitShape;
using ::opforge::shape_inference::MatMulShape;
using ::opforge::shape_inference::MergeBothInputsShapeFn;
using ::opforge::shape_inference::NoOutputs;
using ::opforge::shape_inference::RandomShape;
using ::opforge::shape_inference::ScalarShape;
using ::opforge::shape_inference::ShapeHandle;
using ::opforge::shape_inference::UnchangedShape;
using ::opforge::shape_inference::UnchangedShapeWithRank;
using ::opforge::shape_inference::UnchangedShapeWithRankAtLeast;
using ::opforge::shape_inference::UnchangedShapeWithRankAtMost;
using ::opforge::shape_inference::UnknownShape;

// What TensorFlow knows of the tensor behind a resource handle.
struct ShapeAndType {
  ShapeAndType() = default;
  ShapeAndType(ShapeHandle shape, DataType dtype) : shape(shape), dtype(dtype) {}

  ShapeHandle shape;
  DataType dtype = DT_INVALID;
};

class InferenceContext : public opforge::InferenceContext {
 public:
  __attribute__((always_inline)) ShapeHandle input(int64_t index) const {
    const opforge::InferenceContext& base = *this;
    if (index >= 0 && index < num_inputs()) return base.input(index);
    return opforge::compat::MissingInput(base, index);
  }
  using opforge::InferenceContext::input;
  const Tensor* input_tensor(int index) {
    return static_cast<const Tensor*>(opforge::InferenceContext::input_tensor(index));
  }
  using NodeInfo::GetAttr;
  Status GetAttr(std::string_view name, Padding* padding) const {
    return GetNodeAttr(attrs(), name, padding);
  }
  const AttrSlice& attrs() const { return NodeDef::Of(*this); }

  // OpForge passes no shapes or types with a resource handle. Callers must accept that in
  // TensorFlow too.
  const std::vector<ShapeAndType>* input_handle_shapes_and_types(int /*index*/) { return nullptr; }
  void set_output_handle_shapes_and_types(int /*index*/, opforge::Span<ShapeAndType> /*data*/) {}
};

// For a handle of which nothing is known: any shape, and the type in the attr "dtype".
template <typename Vector>
Status ValidateVariableResourceHandle(InferenceContext* c, Vector* data) {
  data->emplace_back(c->UnknownShape(), DT_INVALID);
  return c->GetAttr("dtype", &data->back().dtype);
}

inline Status BroadcastBinaryOpOutputShapeFnHelper(InferenceContext* c, ShapeHandle a,
                                                   ShapeHandle b, bool must_be_compatible,
                                                   ShapeHandle* out) {
  const Status status = ::opforge::shape_inference::BroadcastShapes(c, a, b, out);
  if (status.ok() || must_be_compatible) return status;
  *out = c->UnknownShape();
  return OkStatus();
}

}  // namespace shape_inference

// The number of windows in one dimension.
inline Status GetWindowedOutputSizeFromDims(shape_inference::InferenceContext* c,
                                            shape_inference::DimensionHandle size,
                                            shape_inference::DimensionOrConstant window,
                                            int64_t stride, Padding padding,
                                            shape_inference::DimensionHandle* count) {
  if (padding == EXPLICIT) return errors::InvalidArgument("the padding must be SAME or VALID");
  TF_RETURN_IF_ERROR(c->Add(size, stride, count));
  TF_RETURN_IF_ERROR(c->Subtract(*count, padding == VALID ? window : 1, count));
  return c->Divide(*count, stride, false, count);
}

using OpShapeInferenceFn = std::function<Status(shape_inference::InferenceContext*)>;

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_SHAPE_INFERENCE_H_
