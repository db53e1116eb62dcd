// Finds out which user of this machine is at the other end of a loopback connection.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_LOCAL_USER_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_LOCAL_USER_H_

#include <string_view>

#include "distributed/transport/address.h"
#include "opforge/base/status.h"

namespace opforge::distributed {

// Fails unless this process's user owns the socket that has connected from `peer` to `listener`.
// `peer` is as gRPC gives it, as in "ipv4:127.0.0.1:40000" or "ipv6:%5B::1%5D:40000".
Status CheckPeerIsOwnUser(std::string_view peer, const Address& listener);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_LOCAL_USER_H_
