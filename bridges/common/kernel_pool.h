// KernelPool: one kernel object for all the nodes of a framework's graphs that use an op alike.
//
// Besides what the kernel keeps, that saves time: in a long graph, the cache misses of reaching an
// object for each node cost as much as the rest of the bridge.

#ifndef OPFORGE_BRIDGES_COMMON_KERNEL_POOL_H_
#define OPFORGE_BRIDGES_COMMON_KERNEL_POOL_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "bridges/common/kernel.h"

namespace opforge::bridges {

// Hands out plain pointers, as that is what frameworks keep. Safe to call from many threads.
class KernelPool {
 public:
  // Lives as long as the process, for a framework may drop its nodes at any point of its exit.
  static KernelPool& Get();

  // A `T` for this version of the op, which is made of `arguments` unless there is one for an equal
  // use. A stateful op's is always new. One library must always ask for the same `T`.
  template <typename T, typename... Arguments>
  T* Acquire(const Op& op, const KernelRequest& use, const Arguments&... arguments) {
    return static_cast<T*>(Find(op, use, [&] { return std::make_shared<T>(arguments...); }));
  }

  // Call it once for each Acquire. Ignores null.
  void Release(void* kernel);

 private:
  void* Find(const Op& op, const KernelRequest& use,
             const std::function<std::shared_ptr<void>()>& make);

  struct Entry {
    std::shared_ptr<void> kernel;
    std::string key;  // Empty if it is not shared.
    int64_t users = 0;
  };

  std::mutex mutex_;
  std::map<void*, Entry> entries_;
  std::map<std::string_view, void*> by_key_;
};

}  // namespace opforge::bridges

#endif  // OPFORGE_BRIDGES_COMMON_KERNEL_POOL_H_
