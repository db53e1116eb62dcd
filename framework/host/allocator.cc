#include "framework/host/allocator.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

// Present when AddressSanitizer is in the process.
extern "C" __attribute__((weak)) int __asan_address_is_poisoned(const volatile void*);  // NOLINT

namespace opforge::host {
namespace {

struct Block : OF_Buffer {
  size_t capacity;
  int size_class;
  Block* next;
};
static_assert(sizeof(Block) <= detail::kBufferAlignment);

// Sizes are rounded up to one of four steps between powers of two, from 64 bytes on.
constexpr int SizeClass(size_t bytes) {
  if (bytes <= 64) return 0;
  const int power = 63 - __builtin_clzll(bytes - 1);
  return (power - 6) * 4 + static_cast<int>((bytes - 1) >> (power - 2) & 3) + 1;
}

constexpr size_t Capacity(int size_class) {
  return static_cast<size_t>(4 + size_class % 4) << (4 + size_class / 4);
}

constexpr size_t kMaxSmall = size_t{16} << 10;
constexpr size_t kSmallBudget = size_t{2} << 20;
constexpr size_t kLargeBudget = size_t{256} << 20;
constexpr size_t kHugePage = size_t{2} << 20;
static_assert(Capacity(SizeClass(65)) == 80 && Capacity(SizeClass(kMaxSmall)) == kMaxSmall);

}  // namespace

// Small blocks wait with the thread that freed them.
struct ThreadCache {
  void Clear() {
    for (Block*& list : lists) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    room = kSmallBudget;
  }

  size_t room = kSmallBudget;
  Block* lists[SizeClass(kMaxSmall) + 1] = {};
};

// Not local to this file: the gold linker gives such an initial-exec variable the wrong offset.
__attribute__((tls_model("initial-exec"))) __thread ThreadCache* thread_cache = nullptr;

namespace {

// A key, as its destructor runs after those of thread_local objects, which may free tensors.
ThreadCache* NewThreadCache() {
  static pthread_key_t key;
  static const bool kHasKey = pthread_key_create(&key, [](void*) {
                                thread_cache->Clear();
                                delete std::exchange(thread_cache, nullptr);
                              }) == 0;
  if (kHasKey) thread_cache = new (std::nothrow) ThreadCache;
  if (thread_cache != nullptr) pthread_setspecific(key, thread_cache);
  return thread_cache;
}

void ReleaseSmall(OF_Buffer* buffer) {
  auto* block = static_cast<Block*>(buffer);
  ThreadCache* cache = thread_cache;
  if (OPFORGE_UNLIKELY(cache == nullptr || cache->room < block->capacity)) {
    if (cache == nullptr && (cache = NewThreadCache()) == nullptr) return std::free(block);
    cache->Clear();
  }
  cache->room -= block->capacity;
  block->next = std::exchange(cache->lists[block->size_class], block);
}

// Large blocks wait where any thread finds them, as one often frees what another has made.
class SharedCache {
 public:
  Block* Take(int size_class) {
    for (std::atomic<Block*>& slot : slots_[size_class]) {
      if (slot.load(std::memory_order_relaxed) == nullptr) continue;
      if (Block* block = slot.exchange(nullptr, std::memory_order_acquire)) {
        bytes_ -= block->capacity;
        return block;
      }
    }
    return nullptr;
  }

  void Put(Block* block) {
    const size_t capacity = block->capacity;
    if (bytes_.fetch_add(capacity) + capacity > kLargeBudget) Clear();
    for (std::atomic<Block*>& slot : slots_[block->size_class]) {
      Block* empty = nullptr;
      if (slot.load(std::memory_order_relaxed) == nullptr &&
          slot.compare_exchange_strong(empty, block, std::memory_order_release)) {
        return;
      }
    }
    bytes_ -= capacity;
    std::free(block);
  }

  void Clear() {
    for (int size_class = 0; size_class < kClasses; ++size_class) {
      while (Block* block = Take(size_class)) std::free(block);
    }
  }

 private:
  static constexpr int kClasses = SizeClass(kLargeBudget) + 1;

  std::atomic<size_t> bytes_ = 0;
  std::atomic<Block*> slots_[kClasses][32] = {};
};

SharedCache shared_cache;

void ReleaseLarge(OF_Buffer* buffer) { shared_cache.Put(static_cast<Block*>(buffer)); }
void ReleaseAtOnce(OF_Buffer* buffer) { std::free(buffer); }

__attribute__((noinline)) Block* NewBlock(size_t bytes) {
  // AddressSanitizer can only find a kernel's overruns in blocks of the exact size.
  const bool keep = bytes <= kLargeBudget && __asan_address_is_poisoned == nullptr;
  const int size_class = SizeClass(bytes);
  if (keep && bytes > kMaxSmall) {
    if (Block* block = shared_cache.Take(size_class)) return block;
  }

  const size_t capacity = keep ? Capacity(size_class) : bytes;
  const size_t total = detail::kBufferAlignment + capacity;
  const bool huge = total >= 2 * kHugePage;
  const size_t alignment = huge ? kHugePage : detail::kBufferAlignment;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, total) != 0) {
    shared_cache.Clear();
    if (posix_memalign(&memory, alignment, total) != 0) return nullptr;
  }
  if (huge) madvise(memory, total, MADV_HUGEPAGE);
  auto* release = !keep ? &ReleaseAtOnce : bytes > kMaxSmall ? &ReleaseLarge : &ReleaseSmall;
  return new (memory) Block{
      {sizeof(OF_Buffer), OF_BUFFER_HOST_MADE, 1, release, nullptr}, capacity, size_class, nullptr};
}

}  // namespace

OF_Buffer* AllocateBuffer(size_t bytes) noexcept {
  ThreadCache* cache = thread_cache;
  Block* block = cache != nullptr && bytes <= kMaxSmall ? cache->lists[SizeClass(bytes)] : nullptr;
  if (block != nullptr) {
    cache->lists[block->size_class] = block->next;
    cache->room += block->capacity;
  } else if ((block = NewBlock(bytes)) == nullptr) {
    return nullptr;
  }
  block->references = 1;
  return block;
}

}  // namespace opforge::host
