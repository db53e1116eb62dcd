// KernelCache: the kernel objects of eager calls, one for each distinct binding of an op.

#ifndef OPFORGE_FRAMEWORK_BINDING_KERNEL_CACHE_H_
#define OPFORGE_FRAMEWORK_BINDING_KERNEL_CACHE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "framework/host/kernel.h"
#include "opforge/base/status.h"

namespace opforge::binding {

// A kernel stays in the cache for as long as anyone holds it. The cache itself holds the `max_idle`
// most recently used stateless kernels, and every stateful kernel, so that no state is lost.
//
// Safe to use from many threads, and across fork(). No lock is held while a plugin's code runs.
class KernelCache {
 public:
  using SharedKernel = std::shared_ptr<const host::Kernel>;

  static constexpr size_t kMaxStatefulKernels = size_t{1} << 16;

  explicit KernelCache(size_t max_idle) : max_idle_(max_idle) {}

  // Returns null if there is no such kernel. `device` is null for the CPU.
  SharedKernel Find(const host::BoundOp& node, host::Accelerator* device);

  // Fails if a new stateful kernel would exceed kMaxStatefulKernels. If two threads make the same
  // kernel at once, both get the kernel that was finished first.
  Status FindOrCreate(std::shared_ptr<const host::BoundOp> node, host::Accelerator* device,
                      SharedKernel* kernel);

 private:
  // Look and ForgetExpired need the lock. The caller destroys `evicted` after it has released the
  // lock.
  SharedKernel Look(const std::string& key, SharedKernel* evicted);
  void ForgetExpired();

  const size_t max_idle_;
  std::unordered_map<std::string, std::weak_ptr<const host::Kernel>> by_key_;
  size_t next_sweep_ = 64;            // ForgetExpired runs when `by_key_` reaches this size.
  std::vector<SharedKernel> recent_;  // The most recent is last.
  std::vector<SharedKernel> stateful_;
};

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_KERNEL_CACHE_H_
