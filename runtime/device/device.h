// Device: something that runs kernels. DeviceFactory: the registry of those who find them.

#ifndef OPFORGE_RUNTIME_DEVICE_DEVICE_H_
#define OPFORGE_RUNTIME_DEVICE_DEVICE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "opforge/base/status.h"
#include "runtime/device/device_name.h"
#include "runtime/factory_registry.h"

namespace opforge::runtime {

class Device {
 public:
  explicit Device(DeviceName name) : name_(std::move(name)), full_name_(name_.DebugString()) {}
  virtual ~Device() = default;

  const DeviceName& name() const { return name_; }
  const std::string& full_name() const { return full_name_; }

 private:
  DeviceName name_;
  std::string full_name_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

// By device type. Appends this machine's devices, whose names are `first` with an index filled in.
using DeviceFactory = FactoryRegistry<Status (*)(DeviceName first, Devices* devices)>;

// The devices of every registered type, for the job and task in `task`.
Status FindDevices(const DeviceName& task, Devices* devices);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_DEVICE_DEVICE_H_
