// GpuCall: the device and the stream of one call that XLA makes on a GPU.

#ifndef OPFORGE_BRIDGES_JAX_GPU_CALL_H_
#define OPFORGE_BRIDGES_JAX_GPU_CALL_H_

#include "bridges/common/kernel.h"
#include "opforge/c/devices.h"
#include "xla/ffi/api/c_api.h"

namespace opforge::bridges::jax {

class GpuCall {
 public:
  explicit GpuCall(const XLA_FFI_CallFrame& call) {
    XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, call.ctx,
                                      nullptr};
    XLA_FFI_DeviceOrdinal_Get_Args ordinal = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                              call.ctx, 0};
    if (call.api->XLA_FFI_Stream_Get(&stream) != nullptr ||
        call.api->XLA_FFI_DeviceOrdinal_Get(&ordinal) != nullptr)
      Refuse("XLA does not give the call's GPU and stream");
    ThrowIfFailed(OF_FindDevice(ToAbi(StrCat("GPU:", ordinal.device_ordinal)), &device_));
    stream_ = stream.stream;
  }

  OF_Device* device() const { return device_; }

  // Runs the kernel. `tensors` has the inputs and then the outputs, all with no buffer yet. Many
  // ops that were written for TensorFlow launch on the default stream, so XLA's stream and the
  // default stream wait for each other.
  void Run(const FrameKernel& kernel, OF_Tensor* tensors) const {
    const OF_Node& node = kernel.node();
    // The reference count never drops to 1, so no kernel reuses this memory for an output.
    OF_Buffer memory = {sizeof(OF_Buffer), 0, 2, [](OF_Buffer*) {}, device_};
    for (int i = 0; i < node.num_inputs + node.num_outputs; ++i) tensors[i].buffer = &memory;
    void* const standard = reinterpret_cast<void*>(1);  // CUDA's handle for the default stream.
    ThrowIfFailed(OF_StreamWaitFor(device_, standard, stream_));
    const Status status = Status::Adopt(Guard(
        [&] { return kernel.RunInto(tensors, tensors + node.num_inputs, stream_), OkStatus(); }));
    ThrowIfFailed(OF_StreamWaitFor(device_, stream_, standard));
    if (!status.ok()) throw Error(status);
  }

 private:
  OF_Device* device_ = nullptr;
  void* stream_ = nullptr;
};

}  // namespace opforge::bridges::jax

#endif  // OPFORGE_BRIDGES_JAX_GPU_CALL_H_
