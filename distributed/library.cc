#include "distributed/library.h"

#include "distributed/graph_bytes.h"
#include "distributed/remote_session.h"
#include "distributed/server.h"

namespace opforge::distributed {
namespace {

void Start(const runtime::GraphCodec* codec) {
  UseCodec(codec);
  runtime::AddSessionFactory(std::string(kScheme), NewRemoteSession);
}

}  // namespace

const ClusterLibrary opforge_cluster_library = {OPFORGE_VERSION, Start, NewServer};

}  // namespace opforge::distributed
