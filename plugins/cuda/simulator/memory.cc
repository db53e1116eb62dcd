#include "plugins/cuda/simulator/memory.h"

#include <sys/mman.h>

#include <new>
#include <stdexcept>

namespace opforge::simulator {

Memory::Memory()
    : base_(static_cast<char*>(
          mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (base_ == MAP_FAILED) throw std::bad_alloc();
}

void* Memory::Allocate(size_t bytes) {
  constexpr size_t kAlignment = 256;
  const std::lock_guard lock(mutex_);
  size_t gap = 0;
  for (const auto& [address, contents] : allocations_) {
    if (address - base_ - gap >= bytes) break;
    gap = (address - base_ + contents.size() + kAlignment - 1) / kAlignment * kAlignment;
  }
  if (kBytes - gap < bytes) return nullptr;
  allocations_[base_ + gap].assign(bytes, '\xff');
  return base_ + gap;
}

bool Memory::Free(void* address) {
  const std::lock_guard lock(mutex_);
  return allocations_.erase(static_cast<char*>(address)) != 0;
}

void* Memory::Reach(const void* address, size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (auto found = allocations_.upper_bound(static_cast<const char*>(address));
      found != allocations_.begin()) {
    auto& [start, contents] = *--found;
    const size_t offset = static_cast<const char*>(address) - start;
    if (offset <= contents.size() && bytes <= contents.size() - offset) {
      return contents.data() + offset;
    }
  }
  throw std::out_of_range("an illegal address");
}

}  // namespace opforge::simulator
