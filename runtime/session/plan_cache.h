// PlanCache: a session's plans, by what each is fed and asked for.

#ifndef OPFORGE_RUNTIME_SESSION_PLAN_CACHE_H_
#define OPFORGE_RUNTIME_SESSION_PLAN_CACHE_H_

#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/session/session.h"

namespace opforge::runtime {

// Safe to use from many threads.
class PlanCache {
 public:
  bool Find(const RunSpec& spec, Plan** plan) {
    const std::shared_lock lock(mutex_);
    const auto found = plans_.find(spec);
    if (found != plans_.end()) *plan = found->second.get();
    return found != plans_.end();
  }

  Plan* Add(const RunSpec& spec, std::unique_ptr<Plan> plan) {
    PlanKey key = {{spec.feeds.begin(), spec.feeds.end()},
                   {spec.fetches.begin(), spec.fetches.end()},
                   {spec.targets.begin(), spec.targets.end()}};
    const std::unique_lock lock(mutex_);
    return plans_.emplace(std::move(key), std::move(plan)).first->second.get();
  }

 private:
  // A RunSpec that owns its lists.
  struct PlanKey {
    operator RunSpec() const { return {feeds, fetches, targets}; }

    std::vector<Output> feeds;
    std::vector<Output> fetches;
    std::vector<const Node*> targets;
  };

  // Orders specs by their bytes, which have no padding, so that a look-up allocates nothing.
  struct SpecOrder {
    using is_transparent = void;

    template <typename T>
    static std::string_view Bytes(Span<T> items) {
      return {
          reinterpret_cast<const char*>(items.begin()),
          reinterpret_cast<uintptr_t>(items.end()) - reinterpret_cast<uintptr_t>(items.begin())};
    }
    bool operator()(const RunSpec& a, const RunSpec& b) const {
      return std::tuple(Bytes(a.fetches), Bytes(a.targets), Bytes(a.feeds)) <
             std::tuple(Bytes(b.fetches), Bytes(b.targets), Bytes(b.feeds));
    }
  };

  std::shared_mutex mutex_;
  std::map<PlanKey, std::unique_ptr<Plan>, SpecOrder> plans_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_PLAN_CACHE_H_
