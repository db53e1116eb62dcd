// The CPUs that this process may use.

#ifndef OPFORGE_FRAMEWORK_HOST_CPU_USABLE_CPUS_H_
#define OPFORGE_FRAMEWORK_HOST_CPU_USABLE_CPUS_H_

#include <sched.h>

namespace opforge::host {

// The main thread's CPUs and the calling thread's. If an OpenMP runtime has pinned those threads,
// this also has the other CPUs that the runtime spreads its threads over.
cpu_set_t UsableCpus();

// The number of threads that can run at once: UsableCpus, but no more than a container's quota.
int CountUsableCpus();

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CPU_USABLE_CPUS_H_
