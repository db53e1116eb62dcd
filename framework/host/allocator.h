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

// Whether the caller's reference is the only way to the memory.
inline bool IsExclusive(const OF_Buffer* buffer) {
  return IsHostMade(buffer) && detail::IsSoleOwner(buffer);
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_ALLOCATOR_H_
