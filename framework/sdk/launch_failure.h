// Finds out whether a `<<<...>>>` launch has failed. Only the plugin can ask, because it has its
// own copy of the CUDA runtime.

#ifndef OPFORGE_SDK_LAUNCH_FAILURE_H_
#define OPFORGE_SDK_LAUNCH_FAILURE_H_

#include <string.h>

#include "opforge/base/macros.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// A kernel's source often includes no CUDA header, and leaves its launches to another file. These
// names are null unless some file of the plugin links the runtime.
[[maybe_unused]] static int CudaGetLastError() __attribute__((weakref("cudaGetLastError")));
[[maybe_unused]] static const char* CudaGetErrorString(int)
    __attribute__((weakref("cudaGetErrorString")));

// Returns and clears this thread's last CUDA error if `device` is a GPU. `device` is a device type
// or a full device name.
OPFORGE_HIDDEN OPFORGE_RARE inline OF_Status* TakeLaunchFailure(OF_String device) noexcept {
  if (!CudaGetLastError || memmem(device.data, device.size, "GPU", 3) == nullptr) return nullptr;
  const int error = CudaGetLastError();
  if (error == 0) return nullptr;
  return Failure(OF_INTERNAL, "a kernel launch or another call to CUDA failed: %s",
                 CudaGetErrorString(error));
}

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_LAUNCH_FAILURE_H_
