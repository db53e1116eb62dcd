// The host's memory for tensors on the CPU. Freed blocks are kept for the next request of their
// size, so that a steady run neither calls malloc nor faults pages in.

#ifndef OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_
#define OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_

#include <cstddef>

#include "opforge/base/buffer.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// A buffer with one reference and a detail::Payload of at least `bytes`, or null if there is no
// memory. Takes no lock. At most 2 MiB for each thread, and 256 MiB besides, are kept when freed.
OF_Buffer* AllocateBuffer(size_t bytes) noexcept;

inline bool IsHostMade(const OF_Buffer* buffer) {
  return buffer != nullptr && (buffer->flags & OF_BUFFER_HOST_MADE) != 0;
}

inline bool IsUnchanging(const OF_Buffer* buffer) {
  return buffer != nullptr && (buffer->flags & OF_BUFFER_UNCHANGING) != 0;
}

// Whether the caller's reference is the only way to the memory.
inline bool IsExclusive(const OF_Buffer* buffer) {
  return IsHostMade(buffer) && detail::IsSoleOwner(buffer);
}

// The allocator's quickest path, which is here so that a kernel's allocate_output can inline it.
namespace allocator {

struct Block : OF_Buffer {
  size_t capacity;
  int size_class;
  Block* next;
  void* memory;  // What posix_memalign returned.
};
static_assert(sizeof(Block) <= detail::kBufferAlignment);

// Sizes are rounded up to one of four steps between powers of two, from 64 bytes on.
constexpr int SizeClass(size_t bytes) {
  if (bytes <= 64) return 0;
  const int power = 63 - __builtin_clzll(bytes - 1);
  return (power - 6) * 4 + static_cast<int>((bytes - 1) >> (power - 2) & 3) + 1;
}

inline constexpr size_t kMaxSmall = size_t{16} << 10;

// Small blocks wait with the thread that freed them.
struct ThreadCache {
  size_t room;
  Block* lists[SizeClass(kMaxSmall) + 1];
};

extern __attribute__((tls_model("initial-exec"))) __thread ThreadCache* thread_cache;

// As AllocateBuffer for at most kMaxSmall bytes, but null unless this thread has a block at hand.
inline OF_Buffer* TakeSmall(size_t bytes) noexcept {
  ThreadCache* cache = thread_cache;
  if (cache == nullptr) return nullptr;
  Block*& list = cache->lists[SizeClass(bytes)];
  Block* block = list;
  if (block == nullptr) return nullptr;
  list = block->next;
  cache->room += block->capacity;
  block->references = 1;
  return block;
}

}  // namespace allocator
}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_
