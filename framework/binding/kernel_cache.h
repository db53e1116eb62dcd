// KernelCache: the kernel objects of calls that have no graph, one for each way to bind an op.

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

// A kernel is found again for as long as anyone holds it. The cache itself holds the `max_idle`
// stateless kernels that were asked for last, and every stateful one, so that no state is lost.
//
// Safe to use from many threads, and across fork(). No lock is held while a plugin's code runs.
class KernelCache {
 public:
  using SharedKernel = std::shared_ptr<const host::Kernel>;

  static constexpr size_t kMaxStatefulKernels = size_t{1} << 16;

  explicit KernelCache(size_t max_idle) : max_idle_(max_idle) {}

  // Returns null if there is no such kernel. `device` is null for the CPU.
  SharedKernel Find(const host::BoundOp& node, host::Accelerator* device);

  // Fails for a stateful kernel beyond the limit. If two threads make the same kernel at once, both
  // get the first.
  Status FindOrCreate(std::shared_ptr<const host::BoundOp> node, host::Accelerator* device,
                      SharedKernel* kernel);

 private:
  // These two need the lock. The caller destroys `evicted` after it has released the lock.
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
