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

using namespace allocator;

constexpr size_t Capacity(int size_class) {
  return static_cast<size_t>(4 + size_class % 4) << (4 + size_class / 4);
}

constexpr size_t kSmallBudget = size_t{2} << 20;
constexpr size_t kLargeBudget = size_t{256} << 20;
constexpr size_t kPage = 4096, kMinPageAligned = 16 * kPage;
constexpr size_t kHugePage = size_t{2} << 20;
static_assert(Capacity(SizeClass(65)) == 80 && Capacity(SizeClass(kMaxSmall)) == kMaxSmall);

void Free(Block* block) { std::free(block->memory); }

// Gives all of this thread's small blocks back to the system.
void Empty(ThreadCache* cache) {
  for (Block*& list : cache->lists) {
    while (list != nullptr) Free(std::exchange(list, list->next));
  }
  cache->room = kSmallBudget;
}

// The cache is freed by a pthread key's destructor, which runs after the destructors of
// thread_local objects. Those objects may still free tensors.
ThreadCache* NewThreadCache() {
  static pthread_key_t key;
  static const bool kHasKey = pthread_key_create(&key, [](void*) {
                                Empty(thread_cache);
                                delete std::exchange(thread_cache, nullptr);
                              }) == 0;
  if (kHasKey) thread_cache = new (std::nothrow) ThreadCache{};
  if (thread_cache != nullptr && pthread_setspecific(key, thread_cache) != 0) {
    delete std::exchange(thread_cache, nullptr);
  }
  return thread_cache;
}

void Put(ThreadCache* cache, Block* block) {
  cache->room -= block->capacity;
  block->next = std::exchange(cache->lists[block->size_class], block);
}

OPFORGE_COLD void MakeRoomAndPut(Block* block) {
  if (thread_cache == nullptr && NewThreadCache() == nullptr) return Free(block);
  Empty(thread_cache);
  Put(thread_cache, block);
}

void ReleaseSmall(OF_Buffer* buffer) {
  auto* block = static_cast<Block*>(buffer);
  ThreadCache* cache = thread_cache;
  if (OPFORGE_UNLIKELY(cache == nullptr || cache->room < block->capacity))
    return MakeRoomAndPut(block);
  Put(cache, block);
}

// Large blocks go to a cache that all threads share, because one thread often frees a block that
// another allocated.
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
    Free(block);
  }

  void Clear() {
    for (int size_class = 0; size_class < kClasses; ++size_class) {
      while (Block* block = Take(size_class)) Free(block);
    }
  }

 private:
  static constexpr int kClasses = SizeClass(kLargeBudget) + 1;

  std::atomic<size_t> bytes_ = 0;
  std::atomic<Block*> slots_[kClasses][32] = {};
};

SharedCache shared_cache;

void ReleaseLarge(OF_Buffer* buffer) { shared_cache.Put(static_cast<Block*>(buffer)); }
void ReleaseAtOnce(OF_Buffer* buffer) { Free(static_cast<Block*>(buffer)); }

Block* NewBlock(size_t bytes) {
  // AddressSanitizer can only find a kernel's overruns in blocks of the exact size.
  const bool keep = bytes <= kLargeBudget && __asan_address_is_poisoned == nullptr;
  const int size_class = SizeClass(bytes);
  if (keep && bytes > kMaxSmall) {
    if (Block* block = shared_cache.Take(size_class)) return block;
  }

  const size_t capacity = keep ? Capacity(size_class) : bytes;
  // A CPU stalls a load that is a multiple of 4 KiB away from a recent store. So a loop is slow if
  // its output starts a little further into a page than its input. To avoid that, large blocks are
  // aligned to a page.
  const size_t lead = keep && capacity >= kMinPageAligned ? kPage : detail::kBufferAlignment;
  const size_t total = lead + capacity;
  const bool huge = total >= 2 * kHugePage;
  const size_t alignment = huge ? kHugePage : lead;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, total) != 0) {
    shared_cache.Clear();
    if (posix_memalign(&memory, alignment, total) != 0) return nullptr;
  }
  if (huge) madvise(memory, total, MADV_HUGEPAGE);
  auto* release = !keep ? &ReleaseAtOnce : bytes > kMaxSmall ? &ReleaseLarge : &ReleaseSmall;
  const OF_Buffer buffer = {sizeof(OF_Buffer), OF_BUFFER_HOST_MADE, 1, release, nullptr};
  return new (static_cast<char*>(memory) + lead - detail::kBufferAlignment)
      Block{buffer, capacity, size_class, nullptr, memory};
}

}  // namespace

__attribute__((tls_model("initial-exec"))) __thread ThreadCache* allocator::thread_cache = nullptr;

OF_Buffer* AllocateBuffer(size_t bytes) noexcept {
  OF_Buffer* buffer = bytes <= kMaxSmall ? TakeSmall(bytes) : nullptr;
  if (buffer == nullptr) buffer = NewBlock(bytes);
  if (buffer != nullptr) buffer->references = 1;
  return buffer;
}

}  // namespace opforge::host
