// Making and copying tensors wherever they are: on the CPU, or on an accelerator.
//
// `queue` is the caller's own stream on one device, if it has one. Work on any other device goes on
// the host's stream for that device. Text is always on the CPU.

#ifndef OPFORGE_FRAMEWORK_HOST_DEVICE_TENSORS_H_
#define OPFORGE_FRAMEWORK_HOST_DEVICE_TENSORS_H_

#include "framework/host/allocator.h"
#include "framework/host/queue.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// Does what AllocateTensor does, on `device`.
Status AllocateTensorOn(Accelerator* device, Queue queue, int32_t dtype, const OF_Shape& shape,
                        OF_Tensor* tensor);

// Sets each element to zero, and leaves text as it is. A large tensor on the CPU is filled in
// parallel.
Status FillWithZeros(const OF_Tensor& tensor, Queue queue, const Threads& threads);

// Copies between tensors of the same size, which may be strided but must not be text. Any read or
// write of the CPU's memory is complete when the function returns.
Status CopyElements(const Tensor& from, const OF_Tensor& to, Queue queue);

// Makes a dense copy in memory that the host allocates on `device`. `to` may be `from`.
Status CopyTensorTo(Accelerator* device, Queue queue, const Tensor& from, Tensor* to);

// Copies `tensor` to `device` unless it is there.
inline Status BringTo(Accelerator* device, Queue queue, Tensor* tensor) {
  if (DeviceOf(tensor->abi()) == device) return OkStatus();
  return CopyTensorTo(device, queue, *tensor, tensor);
}

// Does what BringTo does, and also makes the tensor writable and unshared. Shared elements are
// copied.
inline Status MakeExclusiveOn(Accelerator* device, Queue queue, Tensor* tensor) {
  OF_Tensor& abi = tensor->abi();
  if (OPFORGE_UNLIKELY(!IsExclusive(abi.buffer) || abi.buffer->device != device)) {
    return CopyTensorTo(device, queue, *tensor, tensor);
  }
  abi.make_writable = nullptr;
  return OkStatus();
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_DEVICE_TENSORS_H_
