// The host's memory for tensors on the CPU. Freed blocks are kept for the next request of their
// size, so that a steady run neither calls malloc nor faults pages in.

#ifndef OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_
#define OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_

#include <cstddef>

#include "opforge/base/buffer.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Returns a buffer with one reference and a detail::Payload of at least `bytes`, or null if there
// is no memory. Takes no lock. Freed blocks are cached, up to 2 MiB for each thread and 256 MiB
// that all threads share.
OF_Buffer* AllocateBuffer(size_t bytes) noexcept;

inline bool IsHostMade(const OF_Buffer* buffer) {
  return buffer != nullptr && (buffer->flags & OF_BUFFER_HOST_MADE) != 0;
}

inline bool IsUnchanging(const OF_Buffer* buffer) {
  return buffer != nullptr && (buffer->flags & OF_BUFFER_UNCHANGING) != 0;
}

// Returns whether the host made the buffer and the caller holds its only reference.
inline bool IsExclusive(const OF_Buffer* buffer) {
  return IsHostMade(buffer) && detail::IsSoleOwner(buffer);
}

// The allocator's fast path. It is in the header so that allocate_output can inline it.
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

// Small blocks are cached by the thread that freed them.
struct ThreadCache {
  size_t room;
  Block* lists[SizeClass(kMaxSmall) + 1];
};

extern __attribute__((tls_model("initial-exec"))) __thread ThreadCache* thread_cache;

// Does what AllocateBuffer does for at most kMaxSmall bytes, but returns null unless this thread
// has a cached block.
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
