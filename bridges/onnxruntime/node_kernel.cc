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

template <typename Count, typename Describe>
std::vector<DataType> ReadTypes(const OrtKernelInfo* node, Count get_count, Describe describe) {
  size_t count = 0;
  Check(get_count(node, &count));
  std::vector<DataType> types(count);
  for (size_t i = 0; i < count; ++i) {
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
  explicit SessionFrame(OrtKernelContext* context) : context_(context) {
    // The API does not tell the size of the session's pool. A smaller one takes tasks in turn.
    static const auto kCpus = static_cast<int32_t>(std::thread::hardware_concurrency());
    num_threads = std::max(kCpus, 1);
  }

  void ReadInput(int index, Tensor* tensor) override {
    const OrtValue* value = nullptr;
    Check(api->KernelContext_GetInput(context_, index, &value));
    ReadTensor(value, tensor);
  }

  void* AllocateOutput(int index, DataType /*type*/, const TensorShape& shape) override {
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
  std::atomic<bool> is_in_loop_ = false;
};

}  // namespace

std::unique_ptr<FrameKernel> NewKernel(const Op& op, const OrtKernelInfo* node) {
  KernelRequest use = ReadUse(
      op, ReadTypes(node, api->KernelInfo_GetInputCount, api->KernelInfo_GetInputTypeInfo), node);
  use.output_types =
      ReadTypes(node, api->KernelInfo_GetOutputCount, api->KernelInfo_GetOutputTypeInfo);
  return std::make_unique<FrameKernel>(op, use);
}

void Compute(const FrameKernel& kernel, OrtKernelContext* context) {
  SessionFrame frame(context);
  kernel.Run(&frame);
}

}  // namespace opforge::bridges::ort
