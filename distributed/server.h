// The server of one task, which is a master to its clients and a worker to every master.

#ifndef OPFORGE_DISTRIBUTED_SERVER_H_
#define OPFORGE_DISTRIBUTED_SERVER_H_

#include <memory>

#include "distributed/library.h"

namespace opforge::distributed {

// `ops` must outlive the server. Each session gets what that has when it is opened.
Status NewServer(const host::Registry* ops, const ServerOptions& options,
                 std::unique_ptr<Server>* server);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_SERVER_H_
