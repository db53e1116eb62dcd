// DeviceAllocator: an accelerator's memory, with freed blocks kept for the next request.
//
// A block is freed when its last reader has been queued on a stream, which is long before that
// reader runs. So the block is reused only on the stream that it was made for, where stream order
// protects it, and only after every other stream that read it has finished reading.

#ifndef OPFORGE_FRAMEWORK_HOST_DEVICE_ALLOCATOR_H_
#define OPFORGE_FRAMEWORK_HOST_DEVICE_ALLOCATOR_H_

#include <cstddef>
#include <map>
#include <mutex>
#include <utility>

#include "framework/host/queue.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Safe to use from many threads.
class DeviceAllocator {
 public:
  explicit DeviceAllocator(Accelerator* device) : device_(device) {}

  // Gives a buffer with one reference. If the device has no memory left, the allocator frees its
  // cached blocks and tries again. A request for zero bytes gets a buffer and a null `data`.
  Status Allocate(size_t bytes, void* stream, OF_Buffer** buffer, void** data);

  // Says that `reader` may use the memory for as long as the buffer has references. Returns false,
  // and protects nothing, if the buffer is not from a DeviceAllocator.
  static bool AddReader(OF_Buffer* buffer, Queue reader);

 private:
  struct Block;

  static void Release(OF_Buffer* buffer) noexcept;
  void CollectFinished();
  Status AllocateAfresh(Block* block);
  Status ReturnAll();

  Accelerator* const device_;
  std::mutex mutex_;
  std::map<std::pair<void*, size_t>, Block*> free_;  // Free lists, by stream and capacity.
  Block* waiting_ = nullptr;  // Freed blocks that other streams may still read.
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_DEVICE_ALLOCATOR_H_
