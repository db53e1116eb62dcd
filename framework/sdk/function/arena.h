// Arena: the memory of one element's tape, which is reused for the next element.

#ifndef OPFORGE_SDK_FUNCTION_ARENA_H_
#define OPFORGE_SDK_FUNCTION_ARENA_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>

#include "opforge/base/buffer.h"
#include "opforge/base/macros.h"

namespace opforge::function_detail {

// An allocation keeps its address until Clear(). No destructors are run.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { Free(); }

  // Returns an array whose elements are not initialised. It is aligned for vector instructions.
  template <typename X>
  X* Array(int64_t count) {
    return static_cast<X*>(Take(count * sizeof(X), detail::kBufferAlignment));
  }

  template <typename X>
  X* Zeros(int64_t count) {
    return static_cast<X*>(std::memset(static_cast<void*>(Array<X>(count)), 0, count * sizeof(X)));
  }

  template <typename X>
  X* CopyOf(const X* from, int64_t count) {
    X* const copy = Array<X>(count);
    for (int64_t i = 0; i < count; ++i) new (copy + i) X(from[i]);
    return copy;
  }

  template <typename X>
  X* Keep(const X& x) {
    static_assert(std::is_trivially_destructible_v<X>);
    return new (Take(sizeof(X), alignof(X))) X(x);
  }

  // Takes back every allocation, and keeps the blocks for reuse.
  void Clear() {
    current_ = nullptr;
    next_ = limit_ = 0;
  }

 private:
  struct alignas(detail::kBufferAlignment) Block {
    Block* next;
    size_t bytes;
  };

  static constexpr size_t kLeastBytes = 32 << 10;

  void* Take(size_t bytes, size_t alignment) {
    next_ = (next_ + alignment - 1) & ~(alignment - 1);
    if (OPFORGE_UNLIKELY(next_ + bytes >= limit_)) MoveOn(bytes);
    next_ += bytes;
    return reinterpret_cast<void*>(next_ - bytes);
  }

  // Moves to the next block. If that block is missing or too small, a new block replaces it. Each
  // block is at least twice the size of the previous block, so that there are never many.
  __attribute__((noinline)) void MoveOn(size_t bytes) {
    Block*& link = current_ == nullptr ? first_ : current_->next;
    if (link == nullptr || link->bytes <= bytes) {
      size_t size = current_ == nullptr ? kLeastBytes : 2 * current_->bytes;
      if (size <= bytes) size = bytes + 1;
      void* memory = nullptr;
      if (posix_memalign(&memory, alignof(Block), sizeof(Block) + size) != 0)
        throw std::bad_alloc();
      Block* const rest = link == nullptr ? nullptr : link->next;
      std::free(link);
      link = new (memory) Block{rest, size};
    }
    current_ = link;
    next_ = reinterpret_cast<uintptr_t>(current_ + 1);
    limit_ = next_ + current_->bytes;
  }

  __attribute__((noinline)) void Free() {
    while (Block* const block = first_) {
      first_ = block->next;
      std::free(block);
    }
  }

  Block* first_ = nullptr;
  Block* current_ = nullptr;
  uintptr_t next_ = 0;
  uintptr_t limit_ = 0;
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_ARENA_H_
