#include "framework/host/function/cpu_run.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "framework/host/function/arrays.h"
#include "framework/host/function/staging.h"
#include "framework/host/plugin_status.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

int64_t DivideUp(int64_t a, int64_t b) { return a / b + (a % b != 0); }

// Calls `body(begin, end)`, which returns a Status, for ranges that cover [0, total).
template <typename Body>
Status InParallel(OF_Frame* frame, int64_t total, int64_t unit_cost, Body body) {
  const auto run = [](void* user, int64_t begin, int64_t end, int32_t /*worker*/) {
    return detail::Guard([&] { return (*static_cast<Body*>(user))(begin, end); });
  };
  return Status::Adopt(frame->node->host->parallel_for(frame, total, unit_cost, run, &body));
}

// Runs a body that gives gradients of shared arguments.
//
// The elements are split into chunks in a way that depends only on the sizes. Each chunk sums its
// own contributions, and the chunks' sums are added in order. Chunks run in batches, called waves,
// so that only one wave's partial sums need memory.
class SummingRun {
 public:
  SummingRun(const Staging& staging, const OF_FunctionFrame& call, int32_t dtype, int64_t cost)
      : staging_(staging), sums_(staging.sums()), call_(call), dtype_(dtype), cost_(cost) {
    int64_t summed = 0;
    for (const Staging::Sum& sum : sums_) summed += sum.size;
    // A chunk must be large enough to justify a thread, and the cost of clearing and adding its
    // sums.
    chunk_ = std::max(DivideUp(kChunkSize, staging.own_size() + staging.shared_size()),
                      DivideUp(summed, staging.own_size()));
    if (staging.is_elementwise()) chunk_ = kChunkSize / 4;
    num_chunks_ = std::max<int64_t>(DivideUp(call.count, chunk_), 1);
    const int64_t for_each_thread = std::clamp<int64_t>(kWaveSize / summed, 1, kMostForEachThread);
    wave_ = std::min(num_chunks_, for_each_thread * call.frame->num_threads);
    for (const Staging::Sum& sum : sums_) {
      const bool is_direct = sum.result_type == dtype && sum.result_size == sum.size;
      totals_.push_back(is_direct ? sum.result : Allocate(sum.size));
      partials_.push_back(num_chunks_ == 1 ? nullptr : Allocate(wave_ * Padded(sum.size)));
    }
  }

  Status Run() {
    for (int64_t first = 0; first < num_chunks_; first += wave_) {
      const int64_t end = std::min(first + wave_, num_chunks_);
      const auto run = [&](int64_t from, int64_t to) {
        return RunChunks(first + from, first + to);
      };
      OPFORGE_RETURN_IF_ERROR(InParallel(call_.frame, end - first, chunk_ * cost_, run));
      for (size_t i = 0; i < sums_.size(); ++i) {
        OPFORGE_RETURN_IF_ERROR(AddChunks(i, std::max<int64_t>(first, 1), end));
      }
    }
    for (size_t i = 0; i < sums_.size(); ++i) {
      const Staging::Sum& sum = sums_[i];
      if (totals_[i] == sum.result) continue;
      if (staging_.is_elementwise()) SumIntoFirst(dtype_, totals_[i], sum.size);
      ConvertArray(dtype_, totals_[i], sum.result_type, sum.result, sum.result_size);
    }
    return OkStatus();
  }

 private:
  // Both sizes count numbers: the work in a chunk, and the partial sums that one thread holds if
  // they are small.
  static constexpr int64_t kChunkSize = 1 << 17, kWaveSize = 1 << 15;
  static constexpr int64_t kMostForEachThread = 16;

  // Pads each array of sums, so that two threads never write to the same cache line.
  static int64_t Padded(int64_t size) { return DivideUp(size, 16) * 16; }

  void* Allocate(int64_t count) { return buffers_.emplace_back(NewArray(dtype_, count)).data(); }

  // Returns the memory for a chunk's sums. The first chunk sums directly into the totals.
  void* PlacesOf(size_t sum, int64_t chunk) const {
    if (chunk == 0) return totals_[sum];
    return ElementOf(dtype_, partials_[sum], chunk % wave_ * Padded(sums_[sum].size));
  }

  Status RunChunks(int64_t first, int64_t end) const {
    std::vector<void*> places(sums_.size());
    for (int64_t chunk = first; chunk < end; ++chunk) {
      for (size_t i = 0; i < sums_.size(); ++i) {
        places[i] = std::memset(PlacesOf(i, chunk), 0, sums_[i].size * detail::RowOf(dtype_).size);
      }
      const int64_t begin = chunk * chunk_, count = std::min(chunk_, call_.count - begin);
      OPFORGE_RETURN_IF_ERROR(FromPlugin(staging_.Run(begin, begin + count, places)));
    }
    return OkStatus();
  }

  // Each thread takes a part of the sum's array, so each number still adds the chunks in order.
  Status AddChunks(size_t sum, int64_t first, int64_t end) const {
    constexpr int64_t kGrain = 1024;
    const int64_t size = sums_[sum].size, cost = (end - first) * kGrain / 4;
    return InParallel(call_.frame, DivideUp(size, kGrain), cost, [&](int64_t from, int64_t to) {
      const int64_t at = from * kGrain, count = std::min(to * kGrain, size) - at;
      for (int64_t chunk = first; chunk < end; ++chunk) {
        AddArray(dtype_, ElementOf(dtype_, PlacesOf(sum, chunk), at),
                 ElementOf(dtype_, totals_[sum], at), count);
      }
      return OkStatus();
    });
  }

  const Staging& staging_;
  const std::vector<Staging::Sum>& sums_;
  const OF_FunctionFrame& call_;
  const int32_t dtype_;
  const int64_t cost_;
  int64_t chunk_;  // In elements.
  int64_t num_chunks_;
  int64_t wave_;  // In chunks.
  std::vector<void*> totals_;
  std::vector<void*> partials_;
  std::vector<Tensor> buffers_;
};

}  // namespace

Status RunOnCpu(const FunctionDef& function, const OF_FunctionBody& body,
                const OF_FunctionFrame& call) {
  const Staging staging(function, body, call);
  // Estimate one cycle for each number that an element uses, doubled for each derivative.
  const int64_t cost = (staging.own_size() + staging.shared_size())
                       << (body.order + (body.is_reverse != 0));
  if (!staging.sums().empty()) return SummingRun(staging, call, body.dtype, cost).Run();

  // Ranges are multiples of the vector width, so an elementwise loop has a remainder only at the
  // end.
  const int64_t grain = staging.is_elementwise() ? 64 : 1;
  const auto run = [&](int64_t begin, int64_t end) {
    return FromPlugin(staging.Run(begin * grain, std::min(end * grain, call.count), {}));
  };
  return InParallel(call.frame, DivideUp(call.count, grain), grain * cost, run);
}

}  // namespace opforge::host
