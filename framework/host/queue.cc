#include "framework/host/queue.h"

#include "framework/host/accelerator.h"

namespace opforge::host {

Status Queue::Synchronize() const { return device->Ask(&OF_DeviceDecl::synchronize, stream); }

Status Queue::WaitFor(Queue other) const {
  if (other == *this) return OkStatus();
  Event event;
  OPFORGE_RETURN_IF_ERROR(event.Record(other));
  return device->Ask(&OF_DeviceDecl::wait_for_event, stream, event.handle());
}

Event::~Event() {
  if (device_ == nullptr) return;
  Status::Adopt(
      detail::Guard([&] { return device_->Ask(&OF_DeviceDecl::destroy_event, handle_); }));
}

Status Event::Record(Queue queue) {
  OPFORGE_RETURN_IF_ERROR(queue.device->Ask(&OF_DeviceDecl::record_event, queue.stream, &handle_));
  device_ = queue.device;
  return OkStatus();
}

bool Event::HasHappened() const {
  int32_t happened = 0;
  return device_ == nullptr ||
         (device_->Ask(&OF_DeviceDecl::query_event, handle_, &happened).ok() && happened != 0);
}

}  // namespace opforge::host
