// The C API: the devices that this process can run kernels on, and tensors in their memory.
//
// Devices come from plugins. The CUDA plugin beside libopforge.so is loaded when GPUs are first
// asked for, unless another plugin offers them. OF_ListDevices, OF_FindDevice and a new session
// whose graph names a GPU all ask for them.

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
// of your own, give the tensor such a buffer. When a function returns, its work on a device is
// queued but may not be done. A NULL `stream` means OpForge's own stream on that device.
typedef struct OF_Device OF_Device;

// Calls `receive` with the name of each device, such as "/job:localhost/task:0/device:CPU:0". The
// name is valid only during that call.
OF_EXPORT OF_Status* OF_ListDevices(void (*receive)(void* user, OF_String name), void* user);

// Finds the first device that matches a name such as "GPU:1". If there is none, the error says why.
OF_EXPORT OF_Status* OF_FindDevice(OF_String name, OF_Device** device);

// Fills the unset parts of the device name `inner` from `outer`, and passes the result to
// `receive`: "/job:worker" and "GPU:1" give "/job:worker/device:GPU:1". The task is not inherited
// if the jobs differ, nor the index if the device types differ.
OF_EXPORT OF_Status* OF_MergeDeviceNames(OF_String outer, OF_String inner,
                                         void (*receive)(void* user, OF_String name), void* user);

// Returns the device's type, as in "GPU".
OF_EXPORT OF_String OF_DeviceType(const OF_Device* device);
// Returns the device's number among those of its type, as 1 in "GPU:1". The CPU's is 0.
OF_EXPORT int32_t OF_DeviceIndex(const OF_Device* device);
// Returns the plugin's text about the device, which lasts as long as the process. The CPU has none.
OF_EXPORT OF_String OF_DeviceDescription(const OF_Device* device);

// Returns the device whose memory holds one of the kernel's inputs or outputs: the kernel's own
// device, or the CPU for HostMemory arguments and strings.
OF_EXPORT OF_Device* OF_KernelMemory(const OF_Kernel* kernel, int32_t is_output, int32_t index);

// Copies a tensor, including the bytes of its strings, into memory that OpForge allocates on
// `device`. The copy uses OpForge's own streams.
OF_EXPORT OF_Status* OF_CopyTensorTo(OF_Device* device, const OF_Tensor* from, OF_Tensor* to);

// Returns OpForge's own stream on the device, as the plugin's handle: for CUDA, a cudaStream_t.
OF_EXPORT OF_Status* OF_DeviceStream(OF_Device* device, void** stream);
// Blocks until all the work on the stream is done.
OF_EXPORT OF_Status* OF_SynchronizeStream(OF_Device* device, void* stream);
// Makes later work on `stream` wait for all the work that is now on `other`.
OF_EXPORT OF_Status* OF_StreamWaitFor(OF_Device* device, void* stream, void* other);
// Lets your stream use a tensor that OpForge computed on its own stream. Your stream waits for the
// elements, and their memory is not reused while your stream may still read them. The stream must
// outlive the tensor.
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
