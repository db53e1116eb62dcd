// The C API: the devices that this process can run kernels on.

#ifndef OPFORGE_C_DEVICES_H_
#define OPFORGE_C_DEVICES_H_

#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Calls `receive` for each, with a name such as "/job:localhost/task:0/device:CPU:0" that lasts for
// that call.
OF_EXPORT OF_Status* OF_ListDevices(void (*receive)(void* user, OF_String name), void* user);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_DEVICES_H_
