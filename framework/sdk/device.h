// REGISTER_DEVICE_FACTORY: offers a type of device, on which kernels for that type then run.
//
//   class MyDevice : public Device { ... };
//   class MyFactory : public DeviceFactory { ... };
//   REGISTER_DEVICE_FACTORY("NPU", MyFactory);
//
// OF_DeviceDecl in opforge/plugin_abi.h gives each method's contract.

#ifndef OPFORGE_DEVICE_H_
#define OPFORGE_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "opforge/op.h"

namespace opforge {

// The host calls a device from many threads at once, and never destroys it. Streams and events are
// opaque pointers that the device defines.
class Device {
 public:
  virtual ~Device() = default;

  // Returns text about the device for people to read, which must last as long as the device.
  virtual std::string_view description() const = 0;

  // Gives memory that is aligned to 64 bytes or more, or fails with RESOURCE_EXHAUSTED.
  virtual Status Allocate(uint64_t bytes, void** memory) = 0;
  // Frees memory that Allocate gave.
  virtual Status Deallocate(void* memory) = 0;

  // Makes a queue whose work runs in order. It lasts as long as the process.
  virtual Status CreateStream(void** stream) = 0;
  // Waits for all work on the stream, or on the whole device if `stream` is null.
  virtual Status Synchronize(void* stream) = 0;

  // Queues a copy from the CPU's memory, which it must have read by the time that it returns.
  virtual Status CopyToDevice(void* stream, void* to, const void* from, uint64_t bytes) = 0;
  // Copies to the CPU's memory, after the stream's earlier work and before it returns.
  virtual Status CopyToHost(void* stream, void* to, const void* from, uint64_t bytes) = 0;
  // Queues a copy from the memory of `source`, which is this device or another of its type.
  virtual Status CopyBetween(void* stream, void* to, Device* source, const void* from,
                             uint64_t bytes) = 0;

  // Makes an event that happens when all the work that is now on the stream is done.
  virtual Status RecordEvent(void* stream, void** event) = 0;
  // Holds the stream back until the event, which may be another device's, has happened.
  virtual Status WaitForEvent(void* stream, void* event) = 0;
  // Says whether the event has happened, without waiting for it.
  virtual Status QueryEvent(void* event, int32_t* has_happened) = 0;
  // Frees an event. It may not have happened yet, and streams may still be waiting for it.
  virtual Status DestroyEvent(void* event) = 0;

  // The host calls this on a kernel's thread before the kernel. It may make the device current.
  virtual Status BeginKernel() = 0;
  // The host calls this on the same thread after the kernel. It reports a launch that failed.
  virtual Status EndKernel() = 0;

  // Fills memory with zeros. If a device does not override this, the host copies zeros to it.
  virtual Status Clear(void* /*stream*/, void* /*memory*/, uint64_t /*bytes*/) {
    return errors::Unimplemented("the device cannot clear memory");
  }
};

// Counts and opens the devices of one type. It is made on first use, and never destroyed.
class DeviceFactory {
 public:
  virtual ~DeviceFactory() = default;

  // Counts the devices. A failure means that there are none, and says why.
  virtual Status Count(int32_t* count) = 0;
  // Makes the device with this index, which is below what Count gave.
  virtual Status Open(int32_t index, std::unique_ptr<Device>* device) = 0;
};

namespace detail {

// Adapts a method of Device to a function pointer in OF_DeviceDecl.
template <auto kMethod, typename... Args>
OF_Status* CallDevice(void* device, Args... arguments) noexcept {
  return Guard([&] { return (static_cast<Device*>(device)->*kMethod)(arguments...); });
}

template <typename Factory>
OPFORGE_HIDDEN bool DeclareDevices(std::string_view type, const char* file, int line) {
  static const auto factory = [] {
    static DeviceFactory* const made = new Factory;
    return made;
  };
  OF_DeviceDecl decl = {};
  decl.statement = {KeepText(ToAbi(type)), ToAbi(file), line, 0, nullptr};
  decl.count = [](void* /*user*/, int32_t* count) {
    return Guard([&] { return factory()->Count(count); });
  };
  decl.open = [](void* /*user*/, int32_t index, void** device, OF_String* description) {
    return Guard([&] {
      std::unique_ptr<Device> opened;
      OPFORGE_RETURN_IF_ERROR(factory()->Open(index, &opened));
      *description = ToAbi(opened->description());
      *device = opened.release();
      return OkStatus();
    });
  };
  decl.allocate = CallDevice<&Device::Allocate>;
  decl.deallocate = CallDevice<&Device::Deallocate>;
  decl.create_stream = CallDevice<&Device::CreateStream>;
  decl.synchronize = CallDevice<&Device::Synchronize>;
  decl.copy_to_device = CallDevice<&Device::CopyToDevice>;
  decl.copy_to_host = CallDevice<&Device::CopyToHost>;
  decl.copy_between = [](void* device, void* stream, void* to, void* source, const void* from,
                         uint64_t bytes) {
    return CallDevice<&Device::CopyBetween>(device, stream, to, static_cast<Device*>(source), from,
                                            bytes);
  };
  decl.record_event = CallDevice<&Device::RecordEvent>;
  decl.wait_for_event = CallDevice<&Device::WaitForEvent>;
  decl.query_event = CallDevice<&Device::QueryEvent>;
  decl.destroy_event = CallDevice<&Device::DestroyEvent>;
  decl.begin_kernel = CallDevice<&Device::BeginKernel>;
  decl.end_kernel = CallDevice<&Device::EndKernel>;
  decl.clear = CallDevice<&Device::Clear>;
  return Declare(manifest.devices, decl);
}

}  // namespace detail
}  // namespace opforge

// Offers a type of device, which is named in upper case, through a class that derives from
// DeviceFactory and has a default constructor.
#define REGISTER_DEVICE_FACTORY(type, ...) \
  OPFORGE_AT_LOAD ::opforge::detail::DeclareDevices<__VA_ARGS__>(type, __FILE__, __LINE__)

#endif  // OPFORGE_DEVICE_H_
