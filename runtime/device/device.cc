#include "runtime/device/device.h"

#include "framework/host/accelerator.h"

namespace opforge::runtime {
namespace {

void AddCpu(const host::Snapshot& /*loaded*/, const DeviceName& task, Devices* devices) {
  devices->all.emplace_front(DeviceName{task.job, task.task, "CPU", 0});
}

void AddPluginDevices(const host::Snapshot& loaded, const DeviceName& task, Devices* devices) {
  for (const auto& library : loaded.libraries) {
    for (const host::DeviceDef& def : library->devices) {
      std::vector<host::Accelerator*> found;
      if (const Status status = host::Accelerator::OpenAll(def, &found); !status.ok()) {
        devices->NoteAbsence(def.type, status.message());
      }
      for (host::Accelerator* device : found) {
        devices->all.emplace_back(DeviceName{task.job, task.task, def.type, device->index()},
                                  device);
      }
    }
  }
}

const DeviceFactory::Registrar kCpu("CPU", AddCpu);
const DeviceFactory::Registrar kPlugins("plugins", AddPluginDevices);

}  // namespace

std::string Devices::DebugString() const {
  std::string text = StrCat(
      "The devices are: ", StrJoin(all, ", ", [](const Device& d) { return d.full_name(); }), ".");
  for (const std::string& absence : absences) StrAppend(&text, "\n", absence);
  return text;
}

void Devices::NoteAbsence(std::string_view type, std::string_view why) {
  absences.push_back(StrCat("There is no ", type, ": ", why, "."));
}

Status Devices::NoMatch(std::string_view request) const {
  return errors::InvalidArgument("no device matches '", request, "'. ", *this);
}

Devices FindDevices(const host::Snapshot& loaded, const DeviceName& task) {
  Devices devices;
  for (const auto& [kind, factory] : DeviceFactory::All()) factory(loaded, task, &devices);
  return devices;
}

}  // namespace opforge::runtime
