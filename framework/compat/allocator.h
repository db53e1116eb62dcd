// Allocator: raw memory on the CPU. The host, not an Allocator, makes a kernel's tensors.

#ifndef OPFORGE_COMPAT_ALLOCATOR_H_
#define OPFORGE_COMPAT_ALLOCATOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "opforge/base/buffer.h"

namespace tensorflow {

// Only on_host means anything here.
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

#endif  // OPFORGE_COMPAT_ALLOCATOR_H_
