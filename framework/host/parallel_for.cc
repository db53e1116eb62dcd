#include "framework/host/parallel_for.h"

#include <algorithm>
#include <atomic>

#include "framework/host/float_mode.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// The least work, in cycles, that is worth handing to another thread.
constexpr double kMinRangeCost = 10'000;
// Several ranges per thread balance the load if threads start late or some indices cost more.
constexpr int64_t kRangesPerThread = 4;

struct Loop {
  static void Join(void* self, int32_t worker) {
    auto& loop = *static_cast<Loop*>(self);
    loop.callers_mode.Run([&] { loop.Work(worker); });
  }

  void Work(int32_t worker) {
    for (int64_t range = next++; range < ranges; range = next++) {
      OF_Status* failed = body(user, Begin(range), Begin(range + 1), worker);
      if (failed == nullptr) continue;
      next = ranges;
      OF_Status* none = nullptr;
      if (!failure.compare_exchange_strong(none, failed)) Status::Adopt(failed);
    }
  }

  int64_t Begin(int64_t range) const {
    return total / ranges * range + std::min(range, total % ranges);
  }

  const int64_t total;
  const int64_t ranges;
  const OF_RangeFn body;
  void* const user;
  const FloatMode callers_mode = {};
  std::atomic<int64_t> next = 0;
  std::atomic<OF_Status*> failure = nullptr;
};

}  // namespace

Status ParallelFor(const Threads& threads, int64_t total, int64_t unit_cost, OF_RangeFn body,
                   void* user) {
  if (total < 0) return errors::InvalidArgument("a parallel loop cannot have ", total, " steps");
  if (total == 0) return OkStatus();
  const double worthwhile = static_cast<double>(total) *
                            static_cast<double>(std::max<int64_t>(unit_cost, 1)) / kMinRangeCost;
  const int64_t most = std::min(total, threads.count * kRangesPerThread);
  const auto ranges = static_cast<int64_t>(std::min(worthwhile, static_cast<double>(most)));
  if (threads.count == 1 || ranges <= 1) return Status::Adopt(body(user, 0, total, 0));

  Loop loop = {total, ranges, body, user};
  threads.run(threads.user, static_cast<int32_t>(std::min<int64_t>(threads.count, ranges)),
              &Loop::Join, &loop);
  return Status::Adopt(loop.failure);
}

}  // namespace opforge::host
