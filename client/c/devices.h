// The C API: the devices that this process can run kernels on, and tensors in their memory.
//
// Devices come from plugins. The CUDA plugin beside libopforge.so is loaded when GPUs are first
// asked for, unless another plugin offers them: by OF_ListDevices, by OF_FindDevice, or by a new
// session whose graph names one.

#ifndef OPFORGE_C_DEVICES_H_
#define OPFORGE_C_DEVICES_H_

#include "opforge/c/kernel.h"
#include "opforge/c/session.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// An accelerator, which lasts as long as the process. NULL stands for the CPU.
//
// A tensor is in a device's memory if its `buffer->device` is that device. To pass in device memory
// of your own, give the tensor such a buffer. Work on a device is only queued by the time a
// function returns. Where a function takes a `stream`, NULL is OpForge's own on that device.
typedef struct OF_Device OF_Device;

// Calls `receive` for each, with a name such as "/job:localhost/task:0/device:CPU:0" that lasts for
// that call.
OF_EXPORT OF_Status* OF_ListDevices(void (*receive)(void* user, OF_String name), void* user);

// The first that matches a name such as "GPU:1". A failure says why there are no more.
OF_EXPORT OF_Status* OF_FindDevice(OF_String name, OF_Device** device);

// Calls `receive` with `inner`, and those parts of `outer` that it leaves open: "/job:worker" and
// "GPU:1" give "/job:worker/device:GPU:1". Another job drops the task, and another type the index.
OF_EXPORT OF_Status* OF_MergeDeviceNames(OF_String outer, OF_String inner,
                                         void (*receive)(void* user, OF_String name), void* user);

OF_EXPORT OF_String OF_DeviceType(const OF_Device* device);  // As in "GPU".
// Returns the device's number among those of its type, as 1 in "GPU:1". The CPU's is 0.
OF_EXPORT int32_t OF_DeviceIndex(const OF_Device* device);
// Returns the plugin's text about the device, which lasts as long as the process. The CPU has none.
OF_EXPORT OF_String OF_DeviceDescription(const OF_Device* device);

// Where the kernel has an input or output: on its device, or on the CPU for HostMemory and strings.
OF_EXPORT OF_Device* OF_KernelMemory(const OF_Kernel* kernel, int32_t is_output, int32_t index);

// Makes a tensor in OpForge's memory on `device` with the same elements, the bytes of strings
// included. It uses OpForge's own streams.
OF_EXPORT OF_Status* OF_CopyTensorTo(OF_Device* device, const OF_Tensor* from, OF_Tensor* to);

// OpForge's own stream, as the device's plugin knows it: for CUDA, a cudaStream_t.
OF_EXPORT OF_Status* OF_DeviceStream(OF_Device* device, void** stream);
// Blocks until all that is on the stream is done.
OF_EXPORT OF_Status* OF_SynchronizeStream(OF_Device* device, void* stream);
// Holds `stream` back until all that is on `other` now is done.
OF_EXPORT OF_Status* OF_StreamWaitFor(OF_Device* device, void* stream, void* other);
// Lets a stream of yours use a tensor that OpForge made on its own: the stream waits for the
// elements, and their memory is not reused while it may still read them. The stream must outlive
// the tensor.
OF_EXPORT OF_Status* OF_ShareTensorWithStream(const OF_Tensor* tensor, void* stream);

// Calls `receive` for each node that the session has prepared to run, with its device and why it is
// there. The text lasts for that call.
OF_EXPORT OF_Status* OF_SessionPlacement(OF_Session* session,
                                         void (*receive)(void* user, const OF_Operation* operation,
                                                         OF_String device, OF_String reason),
                                         void* user);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_DEVICES_H_
