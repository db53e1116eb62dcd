// Making and copying tensors wherever they are: on the CPU, or on an accelerator.
//
// `queue` is the caller's own stream on one device, if it has one. Work on any other goes on the
// host's stream there. Text is always on the CPU.

#ifndef OPFORGE_FRAMEWORK_HOST_DEVICE_TENSORS_H_
#define OPFORGE_FRAMEWORK_HOST_DEVICE_TENSORS_H_

#include "framework/host/allocator.h"
#include "framework/host/queue.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// As AllocateTensor.
Status AllocateTensorOn(Accelerator* device, Queue queue, int32_t dtype, const OF_Shape& shape,
                        OF_Tensor* tensor);

// Sets each element to zero, and leaves text as it is. The threads share a large tensor on the CPU.
Status FillWithZeros(const OF_Tensor& tensor, Queue queue, const Threads& threads);

// Between tensors of one size that are not text, and may be strided. The CPU's side of a copy is
// done on return.
Status CopyElements(const Tensor& from, const OF_Tensor& to, Queue queue);

// Makes a dense copy in the host's memory on `device`. `to` may be `from`.
Status CopyTensorTo(Accelerator* device, Queue queue, const Tensor& from, Tensor* to);

// Copies `tensor` to `device` unless it is there.
inline Status BringTo(Accelerator* device, Queue queue, Tensor* tensor) {
  if (DeviceOf(tensor->abi()) == device) return OkStatus();
  return CopyTensorTo(device, queue, *tensor, tensor);
}

// The same, and makes it its holder's alone, and writable, copying the elements if they are shared.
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
