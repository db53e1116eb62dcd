// Ops with which tests watch the simulated machine, and hold it up.

#include <chrono>
#include <thread>

#include "plugins/cuda/check.h"
#include "plugins/cuda/simulator/machine.h"

namespace opforge::simulator {
namespace {

REGISTER_OP("Simulator>Counts")
    .Output("copies_to_device: int64[]")
    .Output("copies_to_host: int64[]")
    .Output("copies_between_devices: int64[]")
    .Output("allocations: int64[]")
    .Output("contexts: int64[]")
    .SetIsStateful()
    .Doc("Gives how often each has been asked for.");

class CountsOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Machine& machine = Machine::Get();
    const int64_t counts[] = {machine.copies_to_device, machine.copies_to_host,
                              machine.copies_between_devices, machine.allocations,
                              machine.contexts[0].is_made + machine.contexts[1].is_made};
    for (int i = 0; i < num_outputs(); ++i) {
      Tensor* output = nullptr;
      OP_REQUIRES_OK(context, context->allocate_output(i, &output));
      output->scalar<int64>()() = counts[i];
    }
  }
};

REGISTER_KERNEL_BUILDER(Name("Simulator>Counts").Device(DEVICE_CPU), CountsOp);

REGISTER_OP("Simulator>SlowCopy")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .Attr("T: numbertype")
    .Attr("milliseconds: int = 30")
    .Doc("Copies its input, which must be on the device, after its stream has stood still.");

class SlowCopyOp : public OpKernel {
 public:
  explicit SlowCopyOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("milliseconds", &milliseconds_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    const std::chrono::milliseconds pause(milliseconds_);
    cuda::Require(cuda::Check(
        cuda::Stream(context)->Queue([pause] { std::this_thread::sleep_for(pause); }), "pausing"));
    OPFORGE_CUDA_CALL(cudaMemcpyAsync, y->data(), context->input(0).data(), y->TotalBytes(),
                      cudaMemcpyDeviceToDevice, cuda::Stream(context));
  }

 private:
  int64_t milliseconds_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("Simulator>SlowCopy").Device(DEVICE_GPU), SlowCopyOp);

REGISTER_OP("Simulator>NewStream")
    .Output("stream: int64[]")
    .SetIsStateful()
    .Doc("Makes a stream on its device, as another library would.");

class NewStreamOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    OPFORGE_CUDA_CALL(cudaStreamCreate, static_cast<cudaStream_t*>(output->data()));
  }
};

REGISTER_KERNEL_BUILDER(Name("Simulator>NewStream").Device(DEVICE_GPU).HostMemory("stream"),
                        NewStreamOp);

}  // namespace
}  // namespace opforge::simulator
