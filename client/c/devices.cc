#include "opforge/c/devices.h"

#include "client/c/cuda_plugin.h"
#include "client/c/handles.h"
#include "framework/host/accelerator.h"
#include "framework/host/device_tensors.h"
#include "framework/host/tensors.h"
#include "runtime/device/device.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

runtime::Devices LocalDevices() {
  return runtime::FindDevices(*Process::Get().registry.snapshot());
}

host::Queue QueueOf(OF_Device* device, void* stream) {
  if (device == nullptr) throw Error(errors::InvalidArgument("the CPU has no streams"));
  host::Queue queue = {FromC(device), stream};
  detail::ThrowIfFailed(queue.device->QueueFor(queue, &queue).Release());
  return queue;
}

}  // namespace

OF_Status* OF_ListDevices(void (*receive)(void* user, OF_String name), void* user) {
  return Guard([&] {
    OfferCuda();
    for (const runtime::Device& device : LocalDevices().all) {
      Required(receive, "receive")(user, ToAbi(device.full_name()));
    }
    return OkStatus();
  });
}

OF_Status* OF_FindDevice(OF_String name, OF_Device** device) {
  return Guard([&] {
    Required(device, "device") = nullptr;
    runtime::DeviceName wanted;
    OPFORGE_RETURN_IF_ERROR(runtime::DeviceName::Parse(View(name), &wanted));
    if (wanted.type == "GPU") OfferCuda();
    const runtime::Devices devices = LocalDevices();
    for (const runtime::Device& found : devices.all) {
      if (!wanted.Matches(found.name())) continue;
      *device = ToC(found.accelerator());
      return OkStatus();
    }
    return devices.NoMatch(View(name));
  });
}

OF_Status* OF_MergeDeviceNames(OF_String outer, OF_String inner,
                               void (*receive)(void* user, OF_String name), void* user) {
  return Guard([&] {
    runtime::DeviceName around, within;
    OPFORGE_RETURN_IF_ERROR(runtime::DeviceName::Parse(View(outer), &around));
    OPFORGE_RETURN_IF_ERROR(runtime::DeviceName::Parse(View(inner), &within));
    Required(receive, "receive")(user, ToAbi(within.Within(around).DebugString()));
    return OkStatus();
  });
}

OF_String OF_DeviceType(const OF_Device* device) {
  return device == nullptr ? ToAbi("CPU") : ToAbi(FromC(device)->type());
}

int32_t OF_DeviceIndex(const OF_Device* device) {
  return device == nullptr ? 0 : FromC(device)->index();
}

OF_String OF_DeviceDescription(const OF_Device* device) {
  return device == nullptr ? ToAbi("") : ToAbi(FromC(device)->description());
}

OF_Status* OF_CopyTensorTo(OF_Device* device, const OF_Tensor* from, OF_Tensor* to) {
  return Guard([&] {
    const OF_Tensor original = Required(from, "from");
    OPFORGE_RETURN_IF_ERROR(host::ValidateTensor(original));
    return host::CopyTensorTo(FromC(device), {}, Tensor::FromAbi(original),
                              &Tensor::FromAbi(Required(to, "to") = {}));
  });
}

OF_Status* OF_DeviceStream(OF_Device* device, void** stream) {
  return Guard([&] {
    Required(stream, "stream") = QueueOf(device, nullptr).stream;
    return OkStatus();
  });
}

OF_Status* OF_SynchronizeStream(OF_Device* device, void* stream) {
  return Guard([&] { return QueueOf(device, stream).Synchronize(); });
}

OF_Status* OF_StreamWaitFor(OF_Device* device, void* stream, void* other) {
  return Guard([&] { return QueueOf(device, stream).WaitFor(QueueOf(device, other)); });
}

OF_Status* OF_ShareTensorWithStream(const OF_Tensor* tensor, void* stream) {
  return Guard([&] {
    OF_Device* device = ToC(host::DeviceOf(Required(tensor, "tensor")));
    if (device == nullptr ||
        !host::DeviceAllocator::AddReader(tensor->buffer, QueueOf(device, stream))) {
      return errors::InvalidArgument("the tensor is not in memory that OpForge made on a device");
    }
    return QueueOf(device, stream).WaitFor(QueueOf(device, nullptr));
  });
}

OF_Status* OF_SessionPlacement(OF_Session* session,
                               void (*receive)(void* user, const OF_Operation* operation,
                                               OF_String device, OF_String reason),
                               void* user) {
  return Guard([&] {
    for (const auto& [node, device, reason] :
         Required(session, "session").session->ExplainPlacement()) {
      Required(receive, "receive")(user, ToC(node), ToAbi(device), ToAbi(reason));
    }
    return OkStatus();
  });
}
