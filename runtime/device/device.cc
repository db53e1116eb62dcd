#include "runtime/device/device.h"

namespace opforge::runtime {
namespace {

const DeviceFactory::Registrar kCpu("CPU", [](DeviceName first, Devices* devices) {
  devices->push_back(std::make_unique<Device>(std::move(first)));
  return OkStatus();
});

}  // namespace

Status FindDevices(const DeviceName& task, Devices* devices) {
  for (const auto& [type, factory] : DeviceFactory::All()) {
    OPFORGE_RETURN_IF_ERROR(factory({task.job, task.task, type, 0}, devices));
  }
  return OkStatus();
}

}  // namespace opforge::runtime
