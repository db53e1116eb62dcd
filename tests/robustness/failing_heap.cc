#include "tests/robustness/failing_heap.h"

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <new>

// The heap underneath is a sanitizer's if there is one, and else glibc's.
// NOLINTBEGIN
extern "C" {
void* __libc_realloc(void*, size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);
__attribute__((weak)) decltype(__libc_realloc) __interceptor_realloc;
__attribute__((weak)) decltype(__libc_calloc) __interceptor_calloc;
__attribute__((weak)) decltype(__libc_memalign) __interceptor_memalign;
__attribute__((weak)) decltype(__libc_free) __interceptor_free;
}
#define UNDERNEATH(name) (__interceptor_##name != nullptr ? __interceptor_##name : __libc_##name)
// NOLINTEND

namespace opforge::failing_heap {
namespace {

std::atomic<int64_t> successes_left = 0;
std::atomic<int64_t> failures_left = 0;
std::atomic<bool> has_failed = false;
std::atomic<int64_t> live_blocks = 0;

bool MustFail() {
  if (failures_left <= 0 || successes_left-- > 0 || failures_left-- <= 0) return false;
  has_failed = true;
  errno = ENOMEM;
  return true;
}

void* Counted(void* block) {
  if (block != nullptr) ++live_blocks;
  return block;
}

}  // namespace

void FailAfter(int64_t successes, int64_t failures) {
  has_failed = false;
  successes_left = successes;
  failures_left = failures;
}

bool Recover() {
  failures_left = 0;
  return has_failed.exchange(false);
}

int64_t SuccessesLeft() { return successes_left; }

int64_t LiveBlocks() { return live_blocks; }

// NOLINTBEGIN
extern "C" {

void* realloc(void* block, size_t bytes) {
  if (MustFail()) return nullptr;
  void* moved = UNDERNEATH(realloc)(block, bytes);
  return block == nullptr ? Counted(moved) : moved;
}

void* malloc(size_t bytes) { return realloc(nullptr, bytes); }

void* calloc(size_t count, size_t bytes) {
  return MustFail() ? nullptr : Counted(UNDERNEATH(calloc)(count, bytes));
}

void* aligned_alloc(size_t alignment, size_t bytes) {
  return MustFail() ? nullptr : Counted(UNDERNEATH(memalign)(alignment, bytes));
}

int posix_memalign(void** block, size_t alignment, size_t bytes) {
  *block = aligned_alloc(alignment, bytes);
  return *block == nullptr ? ENOMEM : 0;
}

void free(void* block) {
  if (block != nullptr) --live_blocks;
  UNDERNEATH(free)(block);
}

}  // extern "C"
// NOLINTEND

}  // namespace opforge::failing_heap

// A sanitizer's own operators would not pass through malloc.
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return opforge::failing_heap::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow)) return block;
  throw std::bad_alloc();
}
void* operator new[](size_t bytes) { return operator new(bytes); }
void* operator new[](size_t bytes, const std::nothrow_t&) noexcept {
  return operator new(bytes, std::nothrow);
}
void operator delete(void* block) noexcept { opforge::failing_heap::free(block); }
void operator delete(void* block, size_t) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, size_t) noexcept { operator delete(block); }
