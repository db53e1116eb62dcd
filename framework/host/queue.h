// Queue: one of a device's streams. Event: a point in a stream.

#ifndef OPFORGE_FRAMEWORK_HOST_QUEUE_H_
#define OPFORGE_FRAMEWORK_HOST_QUEUE_H_

#include <utility>

#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

class Accelerator;

// Returns the device that holds the tensor, or null for the CPU.
inline Accelerator* DeviceOf(const OF_Tensor& tensor) {
  return tensor.buffer == nullptr ? nullptr : static_cast<Accelerator*>(tensor.buffer->device);
}

struct Queue {
  // Blocks until all work on the stream is done, and reports any failure of that work.
  Status Synchronize() const;
  // Makes this stream wait for all work on `other`, which must belong to the same plugin.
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

  // Records the event after all the work that is now on the queue. Call it only once.
  Status Record(Queue queue);
  // Returns true if the event was never recorded, and false if the device cannot say.
  bool HasHappened() const;
  void* handle() const { return handle_; }

 private:
  Accelerator* device_ = nullptr;
  void* handle_ = nullptr;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_QUEUE_H_
