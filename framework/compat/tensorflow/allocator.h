// Allocator: raw memory, on the CPU or on a kernel's device.

#ifndef OPFORGE_COMPAT_ALLOCATOR_H_
#define OPFORGE_COMPAT_ALLOCATOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "opforge/base/buffer.h"
#include "opforge/base/tensor.h"

namespace tensorflow {

// Only on_host has an effect.
struct AllocatorAttributes {
  void set_on_host(bool value) { on_host_ = value; }
  bool on_host() const { return on_host_; }
  void set_gpu_compatible(bool /*value*/) {}
  void set_nic_compatible(bool /*value*/) {}

 private:
  bool on_host_ = false;
};

class Allocator {
 public:
  static constexpr size_t kAllocatorAlignment = opforge::detail::kBufferAlignment;

  virtual ~Allocator() = default;
  virtual std::string Name() = 0;
  // Gives null if there is no memory.
  virtual void* AllocateRaw(size_t alignment, size_t bytes) = 0;
  virtual void DeallocateRaw(void* memory) = 0;

  // For Tensor's constructor, which takes an Allocator.
  virtual opforge::Tensor NewTensor(opforge::DataType dtype, const opforge::TensorShape& shape) {
    return {dtype, shape};
  }
};

inline Allocator* cpu_allocator() {
  struct Heap : Allocator {
    std::string Name() override { return "cpu"; }
    void* AllocateRaw(size_t alignment, size_t bytes) override {
      void* memory = nullptr;
      return posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) ? nullptr : memory;
    }
    void DeallocateRaw(void* memory) override { std::free(memory); }
  };
  static Heap heap;
  return &heap;
}

}  // namespace tensorflow

namespace opforge::compat {

// Allocates host-managed memory on the device of the calling kernel. A block lasts until it is
// freed, in this call or a later call. The class is a template so that only the plugins that use it
// compile it.
template <typename Memory = Tensor>
class DeviceAllocator final : public tensorflow::Allocator {
 public:
  // As in TensorFlow, an allocator is never destroyed.
  static DeviceAllocator* Of(const OF_Host* host) {
    static auto* const allocators = new std::map<const OF_Host*, DeviceAllocator>;
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    return &allocators->try_emplace(host, host).first->second;
  }

  explicit DeviceAllocator(const OF_Host* host) : host_(host) {}

  std::string Name() override { return "device"; }

  void* AllocateRaw(size_t alignment, size_t bytes) override {
    if (bytes == 0 || bytes > size_t{detail::kMaxTensorBytes}) return nullptr;
    size_t room = bytes + (alignment > kAllocatorAlignment ? alignment : 0);
    Memory block;
    const Status status = Allocate(DT_UINT8, {static_cast<int64_t>(room)}, &block);
    if (status.code() == error::RESOURCE_EXHAUSTED) return nullptr;
    if (!status.ok()) throw Error(status);
    void* memory = block.data();
    std::align(std::max<size_t>(alignment, 1), bytes, memory, room);
    const std::lock_guard<std::mutex> lock(mutex_);
    blocks_.emplace(memory, std::move(block));
    return memory;
  }

  void DeallocateRaw(void* memory) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    blocks_.erase(memory);
  }

  Tensor NewTensor(DataType dtype, const TensorShape& shape) override {
    if (detail::IsText(dtype)) return {dtype, shape};
    Tensor tensor;
    detail::ThrowIfFailed(Allocate(dtype, shape, &tensor).Release());
    return tensor;
  }

 private:
  Status Allocate(DataType dtype, const TensorShape& shape, Tensor* tensor) const {
    if (host_->struct_size <= offsetof(OF_Host, allocate_on_device)) {
      return Status(error::UNIMPLEMENTED, "a device's Allocator needs a newer OpForge");
    }
    return Status::Adopt(host_->allocate_on_device(dtype, &shape.abi(), &tensor->abi()));
  }

  const OF_Host* const host_;
  std::mutex mutex_;
  std::map<void*, Memory> blocks_;
};

}  // namespace opforge::compat

#endif  // OPFORGE_COMPAT_ALLOCATOR_H_
