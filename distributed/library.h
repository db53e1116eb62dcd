// How libopforge.so meets libopforge_cluster.so, which it opens for the first grpc:// target or
// server. C++ types cross here, so both must be of one release.

#ifndef OPFORGE_DISTRIBUTED_LIBRARY_H_
#define OPFORGE_DISTRIBUTED_LIBRARY_H_

#include <cstdint>
#include <memory>
#include <string>

#include "distributed/fabric.h"
#include "framework/host/registry/registry.h"
#include "opforge/base/status.h"
#include "runtime/files/protobuf/codec.h"

namespace opforge::distributed {

// As OF_ServerOptions, with the defaults filled in.
struct ServerOptions {
  std::string cluster;
  std::string job;
  int task = 0;
  std::string tls;
  bool insecure = false;
  int max_sessions = 0;
  int64_t max_message_bytes = 0;
  const FabricLibrary* ucx = nullptr;  // This is null for the transport "grpc".
};

// One task of a cluster. It serves from when it is made until it is destroyed.
class Server {
 public:
  virtual ~Server() = default;

  virtual const std::string& target() const = 0;
};

struct ClusterLibrary {
  const char* release;
  // Registers the SessionFactory for "grpc://". Call it once, before anything else.
  void (*start)(const runtime::GraphCodec* codec);
  Status (*new_server)(const host::Registry* ops, const ServerOptions& options,
                       std::unique_ptr<Server>* server);
};

// The library's one symbol.
extern "C" const ClusterLibrary opforge_cluster_library;

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_LIBRARY_H_
