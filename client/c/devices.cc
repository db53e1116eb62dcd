#include "opforge/c/devices.h"

#include "client/c/handles.h"
#include "runtime/device/device.h"

using namespace opforge;
using namespace opforge::c_api;

OF_Status* OF_ListDevices(void (*receive)(void* user, OF_String name), void* user) {
  return Guard([&] {
    runtime::Devices devices;
    OPFORGE_RETURN_IF_ERROR(runtime::FindDevices({"localhost", 0, "", -1}, &devices));
    for (const auto& device : devices)
      Required(receive, "receive")(user, ToAbi(device->full_name()));
    return OkStatus();
  });
}
