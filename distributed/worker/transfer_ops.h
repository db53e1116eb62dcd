// Send and Recv, which mend the cuts between tasks. They are ordinary kernels, so a piece is an
// ordinary graph; but only workers register them, and no client's graph can name them.

#ifndef OPFORGE_DISTRIBUTED_WORKER_TRANSFER_OPS_H_
#define OPFORGE_DISTRIBUTED_WORKER_TRANSFER_OPS_H_

#include "opforge/plugin_abi.h"

namespace opforge::distributed {

inline constexpr char kTransferPrefix[] = "opforge";
inline constexpr char kSendOp[] = "opforge>Send";
inline constexpr char kRecvOp[] = "opforge>Recv";

const OF_Manifest* TransferOps();

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_WORKER_TRANSFER_OPS_H_
