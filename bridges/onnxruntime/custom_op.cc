#include "bridges/onnxruntime/custom_op.h"

#include <utility>

#include "bridges/onnxruntime/in_place.h"
#include "bridges/onnxruntime/node.h"

namespace opforge::bridges::ort {
namespace {

const CustomOp& Self(const OrtCustomOp* op) { return *static_cast<const CustomOp*>(op); }

Op RunnableOp(const OrtCustomOp* custom_op) {
  Op op(Self(custom_op).name);
  if (const std::string reason = WhySkipped(op, kFramework); !reason.empty())
    throw Error(errors::Unimplemented(reason));
  return op;
}

// The callbacks that describe the inputs, or the outputs.
template <Formals Overload::*kSide>
struct Side {
  static const Formals& Of(const OrtCustomOp* op) { return Self(op).overload.*kSide; }

  static size_t Count(const OrtCustomOp* op) { return Of(op).types.size(); }
  static ONNXTensorElementDataType Type(const OrtCustomOp* op, size_t index) {
    return ToOnnx(Of(op).types[index]);
  }
  static OrtCustomOpInputOutputCharacteristic Characteristic(const OrtCustomOp* op, size_t index) {
    if (Of(op).optional.count(index) != 0) return INPUT_OUTPUT_OPTIONAL;
    return Of(op).ends_variadic && index + 1 == Count(op) ? INPUT_OUTPUT_VARIADIC
                                                          : INPUT_OUTPUT_REQUIRED;
  }
  static int IsHomogeneous(const OrtCustomOp* op) { return Of(op).types.back() != DT_INVALID; }
};

using Inputs = Side<&Overload::inputs>;
using Outputs = Side<&Overload::outputs>;

}  // namespace

CustomOp::CustomOp(std::string op_name, Overload op_overload)
    : OrtCustomOp{}, name(std::move(op_name)), overload(std::move(op_overload)) {
  version = kApiVersion;
  GetName = [](const OrtCustomOp* op) { return Self(op).name.c_str(); };
  GetExecutionProviderType = [](const OrtCustomOp*) { return "CPUExecutionProvider"; };
  GetInputMemoryType = [](const OrtCustomOp*, size_t) { return OrtMemTypeDefault; };

  GetInputTypeCount = Inputs::Count;
  GetInputType = Inputs::Type;
  GetInputCharacteristic = Inputs::Characteristic;
  GetVariadicInputHomogeneity = Inputs::IsHomogeneous;
  GetOutputTypeCount = Outputs::Count;
  GetOutputType = Outputs::Type;
  GetOutputCharacteristic = Outputs::Characteristic;
  GetVariadicOutputHomogeneity = Outputs::IsHomogeneous;
  GetVariadicInputMinArity = GetVariadicOutputMinArity = [](const OrtCustomOp*) { return 0; };

  // ONNX Runtime ignores the status that this callback returns. Only an exception fails the model,
  // which is also how ONNX Runtime's own shape functions fail.
  InferOutputShapeFn = [](const OrtCustomOp* op, OrtShapeInferContext* node) -> OrtStatus* {
    InferOutputs(RunnableOp(op), node);
    return nullptr;
  };
  CreateKernelV2 = [](const OrtCustomOp* op, const OrtApi*, const OrtKernelInfo* node,
                      void** kernel) {
    return Callback([&] { *kernel = NewKernel(RunnableOp(op), node).release(); });
  };
  KernelComputeV2 = [](void* kernel, OrtKernelContext* context) {
    return Callback([&] { Compute(*static_cast<const NodeKernel*>(kernel), context); });
  };
  KernelDestroy = [](void* kernel) { delete static_cast<NodeKernel*>(kernel); };
  AllowInPlace(overload.in_place, this);
}

}  // namespace opforge::bridges::ort
