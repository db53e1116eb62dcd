#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

#include "bridges/onnxruntime/attrs.h"
#include "bridges/onnxruntime/node.h"
#include "opforge/base/text_tensor.h"

namespace opforge::bridges::ort {
namespace {

// An input that is left out has an empty name, and gets DT_INVALID.
template <typename Count, typename Name, typename Describe>
std::vector<DataType> ReadTypes(const OrtKernelInfo* node, Count get_count, Name get_name,
                                Describe describe) {
  size_t count = 0;
  Check(get_count(node, &count));
  std::vector<DataType> types(count);
  for (size_t i = 0; i < count; ++i) {
    size_t name_size = 0;
    Check(get_name(node, i, nullptr, &name_size));
    if (name_size <= 1) continue;
    OrtTypeInfo* type = nullptr;
    Check(describe(node, i, &type));
    const Owned<OrtTypeInfo> owner(type, api->ReleaseTypeInfo);
    const OrtTensorTypeAndShapeInfo* tensor = nullptr;
    Check(api->CastTypeInfoToTensorInfo(type, &tensor));
    if (tensor == nullptr) Refuse("an op's inputs and outputs must be tensors");
    types[i] = ElementType(tensor);
  }
  return types;
}

class SessionFrame final : public Frame {
 public:
  SessionFrame(OrtKernelContext* context, Span<int> places) : context_(context), places_(places) {
    // The API does not give the size of the session's pool. A smaller pool runs tasks in turn.
    static const auto kCpus = static_cast<int32_t>(std::thread::hardware_concurrency());
    num_threads = std::max(kCpus, 1);
  }

  void ReadInput(int index, Tensor* tensor) override {
    const OrtValue* value = nullptr;
    Check(api->KernelContext_GetInput(context_, places_.empty() ? index : places_[index], &value));
    ReadTensor(value, tensor);
  }

  void* AllocateOutput(int index, DataType /*type*/, const TensorShape& shape,
                       int /*mutated*/) override {
    void* memory = nullptr;
    Check(api->GetTensorMutableData(Output(index, shape), &memory));
    return memory;
  }

  void WriteStrings(int index, const Tensor& strings) override {
    OrtValue* value = Output(index, strings.shape());
    size_t position = 0;
    for (OF_String text : detail::AbiStrings(strings)) {
      char* bytes = nullptr;
      Check(api->GetResizedStringTensorElementBuffer(value, position++, text.size, &bytes));
      std::copy_n(text.data, text.size, bytes);
    }
  }

  // The session's pool does not nest, so an inner loop stays on its thread.
  void RunTasks(int32_t count, void (*task)(void*, int32_t), void* state) override {
    if (is_in_loop_.exchange(true)) return Frame::RunTasks(count, task, state);
    struct Loop {
      void (*task)(void*, int32_t);
      void* state;
    } loop = {task, state};
    const auto step = [](void* user, size_t index) {
      static_cast<Loop*>(user)->task(static_cast<Loop*>(user)->state, static_cast<int32_t>(index));
    };
    OrtStatus* status = api->KernelContext_ParallelFor(context_, step, count, 0, &loop);
    is_in_loop_ = false;
    Check(status);
  }

 private:
  OrtValue* Output(int index, const TensorShape& shape) {
    OrtValue* value = nullptr;
    Check(api->KernelContext_GetOutput(context_, index, shape.dim_sizes().data(), shape.dims(),
                                       &value));
    if (value == nullptr) Refuse("the node must give a name to each of the op's outputs");
    return value;
  }

  OrtKernelContext* const context_;
  const Span<int> places_;
  std::atomic<bool> is_in_loop_ = false;
};

}  // namespace

std::unique_ptr<NodeKernel> NewKernel(const Op& op, const OrtKernelInfo* node) {
  const std::vector<DataType> types =
      ReadTypes(node, api->KernelInfo_GetInputCount, api->KernelInfo_GetInputName,
                api->KernelInfo_GetInputTypeInfo);
  KernelRequest use = ReadUse(op, types, node);
  use.output_types = ReadTypes(node, api->KernelInfo_GetOutputCount, api->KernelInfo_GetOutputName,
                               api->KernelInfo_GetOutputTypeInfo);
  if (std::count(use.output_types.begin(), use.output_types.end(), DT_INVALID) != 0)
    Refuse(op.name(), ": the node must give a name to each of the op's outputs");
  std::vector<int> places;
  for (size_t i = 0; use.input_types.size() != types.size() && i < types.size(); ++i) {
    if (types[i] != DT_INVALID) places.push_back(static_cast<int>(i));
  }
  return std::make_unique<NodeKernel>(NodeKernel{FrameKernel(op, use), std::move(places)});
}

void Compute(const NodeKernel& node, OrtKernelContext* context) {
  SessionFrame frame(context, node.places);
  node.kernel.Run(&frame);
}

}  // namespace opforge::bridges::ort
