// Counting references to an OF_Buffer, and making one on this binary's own heap.

#ifndef OPFORGE_BASE_BUFFER_H_
#define OPFORGE_BASE_BUFFER_H_

#include <cstdlib>

#include "opforge/base/exception.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

inline constexpr size_t kBufferAlignment = 64;

inline bool IsSoleOwner(const OF_Buffer* buffer) {
  return __atomic_load_n(&buffer->references, __ATOMIC_ACQUIRE) == 1;
}

inline void Retain(OF_Buffer* buffer) {
  if (buffer != nullptr) __atomic_fetch_add(&buffer->references, 1, __ATOMIC_RELAXED);
}

// Drops a reference. A sole owner cannot race with another thread, so it skips the atomic write.
inline void Release(OF_Buffer* buffer) noexcept {
  if (buffer != nullptr &&
      (IsSoleOwner(buffer) || __atomic_sub_fetch(&buffer->references, 1, __ATOMIC_ACQ_REL) == 0)) {
    buffer->release(buffer);
  }
}

// Returns the memory that NewBuffer allocated directly after the buffer's header.
inline void* Payload(OF_Buffer* buffer) {
  return reinterpret_cast<char*>(buffer) + kBufferAlignment;
}

// A buffer with one reference and a payload of `bytes`. Free it with std::free.
OPFORGE_COLD inline OF_Buffer* NewBuffer(size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, kBufferAlignment, kBufferAlignment + bytes) != 0) {
    Throw(Failure(OF_RESOURCE_EXHAUSTED, "out of memory: cannot allocate %zu bytes", bytes));
  }
  return new (memory)
      OF_Buffer{sizeof(OF_Buffer), 0, 1, [](OF_Buffer* b) { std::free(b); }, nullptr};
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_BUFFER_H_
