// user_ops/twice.cc as a custom op of ONNX Runtime's own, on its C++ API.

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <vector>

namespace {

struct TwiceKernel {
  void Compute(OrtKernelContext* raw) {
    const Ort::KernelContext context(raw);
    const Ort::ConstValue input = context.GetInput(0);
    const std::vector<int64_t> shape = input.GetTensorTypeAndShapeInfo().GetShape();
    int64_t count = 1;
    for (int64_t size : shape) count *= size;
    const float* x = input.GetTensorData<float>();
    float* y = context.GetOutput(0, shape).GetTensorMutableData<float>();
    for (int64_t i = 0; i < count; ++i) y[i] = 2 * x[i];
  }
};

struct TwiceOp : Ort::CustomOpBase<TwiceOp, TwiceKernel> {
  void* CreateKernel(const OrtApi&, const OrtKernelInfo*) const { return new TwiceKernel; }
  const char* GetName() const { return "Twice"; }
  size_t GetInputTypeCount() const { return 1; }
  size_t GetOutputTypeCount() const { return 1; }
  ONNXTensorElementDataType GetInputType(size_t) const { return kFloat; }
  ONNXTensorElementDataType GetOutputType(size_t) const { return kFloat; }

  static Ort::Status InferOutputShape(Ort::ShapeInferContext& context) {
    return context.SetOutputShape(0, context.GetInputShape(0));
  }

  static constexpr auto kFloat = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
};

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  static const TwiceOp op;
  auto* domain = new Ort::CustomOpDomain("native");  // It must outlive every session.
  domain->Add(&op);
  Ort::UnownedSessionOptions(options).Add(*domain);
  return nullptr;
}
