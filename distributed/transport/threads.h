// Threads for work that waits: reading a stream, or running a step. The runtime's pool has only one
// for each CPU, which such work must not hold.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_THREADS_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_THREADS_H_

#include <functional>

namespace opforge::distributed {

// Starts `work` at once, on a thread that was idle or on a new one. Throws if there can be none.
void RunOnAnotherThread(std::function<void()> work);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_THREADS_H_
