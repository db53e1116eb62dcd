// Queue: a stream of a device's. Event: a point in one.

#ifndef OPFORGE_FRAMEWORK_HOST_QUEUE_H_
#define OPFORGE_FRAMEWORK_HOST_QUEUE_H_

#include <utility>

#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

class Accelerator;

// Null for the CPU's memory.
inline Accelerator* DeviceOf(const OF_Tensor& tensor) {
  return tensor.buffer == nullptr ? nullptr : static_cast<Accelerator*>(tensor.buffer->device);
}

struct Queue {
  // Blocks until all that is on the stream is done, and reports what failed there.
  Status Synchronize() const;
  // Holds this stream back until all that is on another, of the same plugin, is done.
  Status WaitFor(Queue other) const;

  friend bool operator==(Queue a, Queue b) { return a.device == b.device && a.stream == b.stream; }

  Accelerator* device = nullptr;
  void* stream = nullptr;
};

class Event {
 public:
  Event() = default;
  Event(Event&& other) noexcept
      : device_(std::exchange(other.device_, nullptr)), handle_(other.handle_) {}
  ~Event();

  // Stands for all that is on the queue now. Call it once.
  Status Record(Queue queue);
  // True if it was never recorded. False if the device cannot say.
  bool HasHappened() const;
  void* handle() const { return handle_; }

 private:
  Accelerator* device_ = nullptr;
  void* handle_ = nullptr;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_QUEUE_H_
