// Which of UCX's transports and devices a task may use. UCX authenticates nobody, and by default
// listens on every interface, so it is held to those who can use the task's gRPC server.

#ifndef OPFORGE_DISTRIBUTED_UCX_REACH_H_
#define OPFORGE_DISTRIBUTED_UCX_REACH_H_

#include <string>

#include "distributed/fabric.h"

namespace opforge::distributed::ucx {

// Each is the value for one of UCX's settings. An empty one leaves that as the user has it.
struct Reach {
  std::string transports;  // This is for UCX_TLS.
  std::string devices;     // This is for UCX_NET_DEVICES.
};

Status ChooseReach(const FabricOptions& options, Reach* reach);

// These say whether UCX_TLS allows queues in shared memory, and direct reads of another process.
bool UserAllowsSharedMemory();
bool UserAllowsCma();

}  // namespace opforge::distributed::ucx

#endif  // OPFORGE_DISTRIBUTED_UCX_REACH_H_
