// ParallelFor: the only way in which kernels get threads.

#ifndef OPFORGE_FRAMEWORK_HOST_PARALLEL_FOR_H_
#define OPFORGE_FRAMEWORK_HOST_PARALLEL_FOR_H_

#include <cstdint>

#include "framework/host/thread_pool.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Implements OF_Host.parallel_for. After a failure, no further range is started. Every thread
// computes in the floating-point mode of the caller.
Status ParallelFor(const Threads& threads, int64_t total, int64_t unit_cost, OF_RangeFn body,
                   void* user);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_PARALLEL_FOR_H_
