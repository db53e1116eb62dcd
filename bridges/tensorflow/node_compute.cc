#include <memory>

#include "bridges/tensorflow/node.h"

namespace opforge::bridges::tf {
namespace {

// A TF_Tensor is only a handle: the context keeps the memory of its inputs and outputs for the
// whole call, so each handle is dropped as soon as it has been read.
class ContextFrame final : public Frame {
 public:
  explicit ContextFrame(TF_OpKernelContext* context) : context_(context) {}

  void ReadInput(int index, Tensor* tensor) override {
    TF_Tensor* input = nullptr;
    api.GetInput(context_, index, &input, status_);
    ReadTensor(Own(input).get(), tensor);
  }

  void* AllocateOutput(int index, DataType type, const TensorShape& shape, int mutated) override {
    if (int forwarded = 0; mutated >= 0) {
      return api.TensorData(Own(api.ForwardInputOrAllocateOutput(context_, &mutated, 1, index,
                                                                 shape.dim_sizes().data(),
                                                                 shape.dims(), &forwarded, status_))
                                .get());
    }
    const size_t bytes =
        shape.num_elements() * (type == DT_STRING ? kStringSize : DataTypeSize(type));
    const Handle output = Own(api.AllocateOutput(context_, index, type, shape.dim_sizes().data(),
                                                 shape.dims(), bytes, status_));
    return api.TensorData(output.get());
  }

  void WriteStrings(int index, const Tensor& strings) override {
    tf::WriteStrings(strings, AllocateOutput(index, DT_STRING, strings.shape(), -1));
  }

 private:
  using Handle = std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)>;

  [[noreturn, gnu::cold]] void ThrowStatus() const {
    CheckStatus(status_);
    throw Error(errors::Internal("TensorFlow gave no tensor"));
  }

  Handle Own(TF_Tensor* tensor) const {
    if (OPFORGE_UNLIKELY(tensor == nullptr)) ThrowStatus();
    return {tensor, api.DeleteTensor};
  }

  TF_OpKernelContext* const context_;
  TSL_Status* const status_ = ThreadStatus();
};

}  // namespace

void Compute(void* kernel, TF_OpKernelContext* context) noexcept {
  OF_Status* failure = Guard([&] {
    ContextFrame frame(context);
    static_cast<LiveKernel*>(kernel)->Current().Run(&frame);
    return OkStatus();
  });
  if (failure != nullptr) api.OpKernelContext_Failure(context, ToTensorFlow(failure));
}

}  // namespace opforge::bridges::tf
