// The session of a client, which leaves all but the checking of its arguments to a master.

#ifndef OPFORGE_DISTRIBUTED_REMOTE_SESSION_H_
#define OPFORGE_DISTRIBUTED_REMOTE_SESSION_H_

#include <memory>

#include "distributed/target.h"
#include "runtime/session/session.h"

namespace opforge::distributed {

Status NewRemoteSession(std::shared_ptr<const runtime::Graph> graph,
                        const runtime::SessionOptions& options,
                        std::unique_ptr<runtime::Session>* session);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_REMOTE_SESSION_H_
