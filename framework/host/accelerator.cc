#include "framework/host/accelerator.h"

#include <map>
#include <utility>

#include "framework/host/plugin_status.h"
#include "opforge/base/errors.h"

namespace opforge::host {

Status Accelerator::OpenAll(const DeviceDef& def, std::vector<Accelerator*>* devices) {
  struct Opened {
    bool is_complete = false;
    std::vector<std::unique_ptr<Accelerator>> devices;
  };
  // A plugin's code stays mapped, so a library that is unloaded and loaded again has the same key.
  using Key = std::pair<decltype(def.decl.open), void*>;
  static auto* const opened = new std::map<Key, Opened>;
  static std::mutex mutex;

  const std::lock_guard lock(mutex);
  Opened& found = (*opened)[Key(def.decl.open, def.decl.user)];
  if (!found.is_complete) OPFORGE_RETURN_IF_ERROR(Open(def, &found.devices));
  found.is_complete = true;
  for (const auto& device : found.devices) devices->push_back(device.get());
  return OkStatus();
}

Status Accelerator::Open(const DeviceDef& def, std::vector<std::unique_ptr<Accelerator>>* devices) {
  int32_t count = 0;
  OPFORGE_RETURN_IF_ERROR(FromPlugin(def.decl.count(def.decl.user, &count)));
  if (count <= 0) return errors::NotFound("the device plugin found no devices");
  // Devices that an earlier attempt opened stay open.
  for (auto index = static_cast<int32_t>(devices->size()); index < count; ++index) {
    std::unique_ptr<Accelerator> device(new Accelerator(def, index));
    OF_String description = {};
    OPFORGE_RETURN_IF_ERROR(
        device->Blame(def.decl.open(def.decl.user, index, &device->handle_, &description)));
    device->description_ = detail::View(description);
    devices->push_back(std::move(device));
  }
  return OkStatus();
}

Status Accelerator::QueueFor(Queue callers, Queue* queue) {
  *queue = {this, callers.device == this ? callers.stream : nullptr};
  if (queue->stream == nullptr) queue->stream = stream_.load(std::memory_order_acquire);
  if (queue->stream != nullptr) return OkStatus();

  const std::lock_guard lock(stream_mutex_);
  queue->stream = stream_.load();
  if (queue->stream != nullptr) return OkStatus();
  OPFORGE_RETURN_IF_ERROR(Ask(&OF_DeviceDecl::create_stream, &queue->stream));
  stream_.store(queue->stream, std::memory_order_release);
  return OkStatus();
}

Status Accelerator::Blame(OF_Status* failure) const {
  return failure == nullptr ? OkStatus() : errors::InContext(FromPlugin(failure), *this);
}

}  // namespace opforge::host
