// A "GPU" whose memory is the CPU's, and which cannot be opened while GPU_IS_BUSY is set. It has a
// kernel that tells whether TensorFlow's allocators give its memory.

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "opforge/device.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace {

using opforge::OkStatus;
using opforge::Status;

std::mutex mutex;
std::map<const char*, uint64_t> blocks;

bool IsOnDevice(const void* memory) {
  const std::lock_guard lock(mutex);
  for (const auto& [start, size] : blocks) {
    if (memory >= start && memory < start + size) return true;
  }
  return false;
}

struct PretendGpu : opforge::Device {
  std::string_view description() const override { return "a pretend GPU"; }

  Status Allocate(uint64_t bytes, void** memory) override {
    const std::lock_guard lock(mutex);
    *memory = std::memset(std::aligned_alloc(256, bytes / 256 * 256 + 256), 0x55, bytes);
    blocks[static_cast<char*>(*memory)] = bytes;
    return OkStatus();
  }
  Status Deallocate(void* /*memory*/) override { return OkStatus(); }

  Status CopyToDevice(void* /*stream*/, void* to, const void* from, uint64_t bytes) override {
    std::memcpy(to, from, bytes);
    return OkStatus();
  }
  Status CopyToHost(void* stream, void* to, const void* from, uint64_t bytes) override {
    return CopyToDevice(stream, to, from, bytes);
  }
  Status CopyBetween(void* stream, void* to, Device* /*source*/, const void* from,
                     uint64_t bytes) override {
    return CopyToDevice(stream, to, from, bytes);
  }

  // All work is done at once, so streams and events stand for nothing.
  Status CreateStream(void** stream) override { return *stream = this, OkStatus(); }
  Status RecordEvent(void* /*stream*/, void** event) override { return *event = this, OkStatus(); }
  Status QueryEvent(void* /*event*/, int32_t* has_happened) override {
    return *has_happened = 1, OkStatus();
  }
  Status Synchronize(void* /*stream*/) override { return OkStatus(); }
  Status WaitForEvent(void* /*stream*/, void* /*event*/) override { return OkStatus(); }
  Status DestroyEvent(void* /*event*/) override { return OkStatus(); }
  Status BeginKernel() override { return OkStatus(); }
  Status EndKernel() override { return OkStatus(); }
};

struct Factory : opforge::DeviceFactory {
  Status Count(int32_t* count) override { return *count = 1, OkStatus(); }
  Status Open(int32_t /*index*/, std::unique_ptr<opforge::Device>* device) override {
    if (std::getenv("GPU_IS_BUSY") != nullptr) return opforge::errors::Unavailable("it is busy");
    *device = std::make_unique<PretendGpu>();
    return OkStatus();
  }
};
REGISTER_DEVICE_FACTORY("GPU", Factory);

using namespace tensorflow;

// Gives 1 for each allocation that is on the device: by default, and when asked to be on the host.
// It leaves the third element as the host made it.
struct WhereOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {3}, &output));
    for (const int on_host : {0, 1}) {
      AllocatorAttributes attributes;
      attributes.set_on_host(on_host != 0);
      Allocator* allocator = context->get_allocator(attributes);
      void* memory = allocator->AllocateRaw(Allocator::kAllocatorAlignment, 100);
      output->flat<int32>()(on_host) = IsOnDevice(memory) ? 1 : 0;
      allocator->DeallocateRaw(memory);
    }
  }
};
REGISTER_OP("Where").Output("is_on_device: int32").SetIsStateful();
REGISTER_KERNEL_BUILDER(Name("Where").Device(DEVICE_GPU), WhereOp);

}  // namespace
