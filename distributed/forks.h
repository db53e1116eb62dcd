// A forked child has its parent's connections, but none of gRPC's threads. Whatever it waits for
// never comes, and whatever it closes is closed for the parent too.

#ifndef OPFORGE_DISTRIBUTED_FORKS_H_
#define OPFORGE_DISTRIBUTED_FORKS_H_

#include <unistd.h>

#include "opforge/base/errors.h"

namespace opforge::distributed {

// Fails in any process but the one that called it first.
inline Status CheckNotForked() {
  static const pid_t kFirst = getpid();
  if (getpid() == kFirst) return OkStatus();
  return errors::FailedPrecondition(
      "this process was forked from one that had used a cluster, and so cannot use any. Start it "
      "with 'spawn', or fork before the first session or server is made");
}

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_FORKS_H_
