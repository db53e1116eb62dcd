// The host's memory and threads. tests/core tests kernel calls, which need the SDK.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

#include "framework/host/allocator.h"
#include "framework/host/parallel_for.h"
#include "framework/host/thread_pool.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool kHasAsan = true;
#else
constexpr bool kHasAsan = false;
#endif
#if defined(__SANITIZE_THREAD__)
constexpr bool kHasTsan = true;
#else
constexpr bool kHasTsan = false;
#endif

TEST(AllocatorTest, BuffersOfEverySizeAreAlignedAndApart) {
  std::vector<std::pair<OF_Buffer*, size_t>> buffers;
  for (size_t bytes = 1; bytes < size_t{8} << 20; bytes += bytes / 7 + 1) {
    OF_Buffer* buffer = buffers.emplace_back(AllocateBuffer(bytes), bytes).first;
    ASSERT_EQ(reinterpret_cast<uintptr_t>(detail::Payload(buffer)) % 64, 0);
    std::memset(detail::Payload(buffer), static_cast<char>(bytes), bytes);
  }
  std::thread([&] {
    for (const auto& [buffer, bytes] : buffers) {
      EXPECT_TRUE(IsExclusive(buffer));
      EXPECT_EQ(static_cast<char*>(detail::Payload(buffer))[bytes - 1], static_cast<char>(bytes));
      detail::Release(buffer);
    }
  }).join();
}

TEST(AllocatorTest, AFreedBufferServesTheNextRequest) {
  if (kHasAsan) GTEST_SKIP() << "no buffer is kept under AddressSanitizer";
  for (size_t bytes : {0, 100, 1 << 20}) {
    OF_Buffer* first = AllocateBuffer(bytes);
    first->device = first;  // A new block would have a null `device`.
    detail::Release(first);
    OF_Buffer* second = AllocateBuffer(bytes);
    EXPECT_EQ(std::exchange(second->device, nullptr), first);
    detail::Release(second);
  }
}

TEST(AllocatorTest, AThreadThatOnlyFreesKeepsLittle) {
  if (kHasAsan) GTEST_SKIP() << "no buffer is kept under AddressSanitizer";
  std::vector<OF_Buffer*> buffers(100'000);
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = AllocateBuffer(i % 4 * 100);
  std::thread([&] {
    for (OF_Buffer* buffer : buffers) detail::Release(buffer);
    size_t kept = 0;
    for (const allocator::Block* block : allocator::thread_cache->lists) {
      for (; block != nullptr; block = block->next) kept += block->capacity;
    }
    EXPECT_GT(kept, 0);
    EXPECT_LE(kept, size_t{2} << 20);
  }).join();
}

constexpr int64_t kCostly = 1 << 20;

template <typename Body>
Status Loop(int num_threads, int64_t total, int64_t unit_cost, Body body) {
  ThreadPool* pool = nullptr;
  OPFORGE_RETURN_IF_ERROR(ThreadPool::Get(num_threads, &pool));
  const OF_RangeFn run = [](void* user, int64_t begin, int64_t end, int32_t worker) {
    return (*static_cast<Body*>(user))(begin, end, worker).Release();
  };
  return ParallelFor(pool->threads(), total, unit_cost, run, &body);
}

TEST(ParallelForTest, CoversEachIndexOnceAndNeverSharesAWorkerIndex) {
  for (int64_t total : {0, 1, 2, 17, 1000}) {
    std::vector<int> visits(total);
    std::atomic<bool> busy[4] = {};
    EXPECT_EQ(Loop(4, total, kCostly,
                   [&](int64_t begin, int64_t end, int worker) {
                     if (worker >= 4 || busy[worker].exchange(true))
                       return errors::Internal("shared");
                     for (int64_t i = begin; i < end; ++i) ++visits[i];
                     busy[worker] = false;
                     return OkStatus();
                   }),
              OkStatus());
    EXPECT_EQ(visits, std::vector<int>(total, 1));
  }
}

TEST(ParallelForTest, KeepsLittleWorkInOneRange) {
  EXPECT_EQ(Loop(4, 100, 1,
                 [](int64_t begin, int64_t end, int) { return errors::Aborted(begin, "-", end); })
                .message(),
            "0-100");
  EXPECT_TRUE(
      errors::IsInvalidArgument(Loop(4, -1, 1, [](int64_t, int64_t, int) { return OkStatus(); })));
}

TEST(ParallelForTest, NestsFromManyThreadsWithoutDeadlock) {
  std::atomic<int64_t> sum = 0;
  const auto inner = [&](int64_t begin, int64_t end, int) {
    return sum += end - begin, OkStatus();
  };
  const auto outer = [&](int64_t begin, int64_t end, int) {
    return Loop(3, 10 * (end - begin), kCostly, inner);
  };
  std::vector<std::thread> threads(6);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 50; ++i) EXPECT_EQ(Loop(3, 20, kCostly, outer), OkStatus());
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(sum, 6 * 50 * 200);
}

// Whether both halves of a loop were running at one moment.
bool RunsOnTwoThreads() {
  std::atomic<int> arrived = 0;
  return Loop(2, 2, kCostly,
              [&](int64_t, int64_t, int) {
                ++arrived;
                for (int i = 0; i < 30'000 && arrived < 2; ++i) usleep(1000);
                return arrived == 2 ? OkStatus() : errors::Aborted("alone");
              })
      .ok();
}

TEST(ThreadPoolTest, HasItsThreadsAgainAfterAFork) {
  if (kHasTsan) GTEST_SKIP() << "ThreadSanitizer cannot follow threads that start after a fork";
  ASSERT_TRUE(RunsOnTwoThreads());
  const pid_t child = fork();
  if (child == 0) _exit(RunsOnTwoThreads() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ThreadPoolTest, TakesItsDefaultSizeFromTheEnvironment) {
  ThreadPool* pool = nullptr;
  setenv("OPFORGE_NUM_THREADS", "two", 1);
  EXPECT_EQ(ThreadPool::Get(0, &pool).message(),
            "OPFORGE_NUM_THREADS must be a whole number from 1 to 1024, but is 'two'");
  setenv("OPFORGE_NUM_THREADS", "5", 1);
  ASSERT_EQ(ThreadPool::Get(0, &pool), OkStatus());
  EXPECT_EQ(pool->threads().count, 5);
}

}  // namespace
}  // namespace opforge::host
