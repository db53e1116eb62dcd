// Accelerator: one of a plugin's devices, with its stream and its memory. Wherever the host takes
// an Accelerator pointer, null means the CPU.

#ifndef OPFORGE_FRAMEWORK_HOST_ACCELERATOR_H_
#define OPFORGE_FRAMEWORK_HOST_ACCELERATOR_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "framework/host/device_allocator.h"
#include "framework/host/queue.h"
#include "framework/host/registry/op.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// An Accelerator is never destroyed, so its buffers may live for any length of time. Safe to use
// from many threads.
class Accelerator {
 public:
  // Gives the devices of this type, and opens any that are not open yet. A failure says why there
  // are none.
  static Status OpenAll(const DeviceDef& def, std::vector<Accelerator*>* devices);

  const std::string& type() const { return type_; }
  int index() const { return index_; }
  const std::string& description() const { return description_; }
  std::string DebugString() const { return StrCat(type_, ":", index_); }

  DeviceAllocator& allocator() { return allocator_; }

  // Gives the queue for work on this device. That is the caller's queue if it is on this device,
  // and otherwise the host's own stream, which is made on first use.
  Status QueueFor(Queue callers, Queue* queue);

  // Calls one of the plugin's functions. A failure names the device.
  template <typename Function, typename... Args>
  Status Ask(Function OF_DeviceDecl::*function, Args... arguments) const {
    return Blame((decl_.*function)(handle_, arguments...));
  }
  template <typename Function>
  bool Offers(Function OF_DeviceDecl::*function) const {
    return decl_.*function != nullptr;
  }
  void* handle() const { return handle_; }
  bool IsOfSamePlugin(const Accelerator& other) const {
    return decl_.open == other.decl_.open && decl_.user == other.decl_.user;
  }

 private:
  Accelerator(const DeviceDef& def, int index) : decl_(def.decl), type_(def.type), index_(index) {}

  static Status Open(const DeviceDef& def, std::vector<std::unique_ptr<Accelerator>>* devices);
  Status Blame(OF_Status* failure) const;

  const OF_DeviceDecl decl_;
  const std::string type_;
  const int index_;
  std::string description_;
  void* handle_ = nullptr;
  std::mutex stream_mutex_;
  std::atomic<void*> stream_ = nullptr;
  DeviceAllocator allocator_{this};
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_ACCELERATOR_H_
