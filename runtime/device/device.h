// Device: something that runs kernels. DeviceFactory: the registry of the functions that find
// devices.

#ifndef OPFORGE_RUNTIME_DEVICE_DEVICE_H_
#define OPFORGE_RUNTIME_DEVICE_DEVICE_H_

#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "framework/host/queue.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"
#include "runtime/device/device_name.h"
#include "runtime/factory_registry.h"

namespace opforge::runtime {

class Device {
 public:
  explicit Device(DeviceName name, host::Accelerator* accelerator = nullptr)
      : name_(std::move(name)), full_name_(name_.DebugString()), accelerator_(accelerator) {}

  const DeviceName& name() const { return name_; }
  const std::string& full_name() const { return full_name_; }
  bool is_cpu() const { return name_.type == "CPU"; }
  bool IsInTaskOf(const Device& other) const {
    return name_.task == other.name_.task && name_.job == other.name_.job;
  }
  // Null for the CPU, and for any device of another process.
  host::Accelerator* accelerator() const { return accelerator_; }

 private:
  DeviceName name_;
  std::string full_name_;
  host::Accelerator* accelerator_;
};

struct Devices {
  // Lists the devices, as in "The devices are: ...", and says why any type of device is missing.
  std::string DebugString() const;
  // Returns the error for a request that matches no device.
  Status NoMatch(std::string_view request) const;

  void NoteAbsence(std::string_view type, std::string_view why);

  std::deque<Device> all;             // Each task's CPU comes before its other devices.
  std::vector<std::string> absences;  // For each missing type of device, the reason.
};

// Appends this machine's devices of some kind, with the job and task of `task`. "CPU" is one kind,
// and "plugins" another.
using DeviceFactory = FactoryRegistry<void (*)(const host::Snapshot& loaded, const DeviceName& task,
                                               Devices* devices)>;

// Returns the devices that all the factories find.
Devices FindDevices(const host::Snapshot& loaded,
                    const DeviceName& task = {"localhost", 0, "", -1});

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_DEVICE_DEVICE_H_
