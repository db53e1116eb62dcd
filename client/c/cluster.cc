#include "opforge/c/cluster.h"

#include "client/c/companions.h"
#include "client/c/cuda_plugin.h"
#include "client/c/handles.h"

using namespace opforge;
using namespace opforge::c_api;

struct OF_Server {
  std::unique_ptr<distributed::Server> server;
};

namespace {

// Returns null for the transport "grpc".
const distributed::FabricLibrary* FabricFor(const OF_ServerOptions& options) {
  const std::string_view transport = View(options.transport);
  if (transport.empty() || transport == "grpc") return nullptr;
  if (transport != "ucx") {
    throw Error(
        errors::InvalidArgument("the transport must be 'grpc' or 'ucx', but is '", transport, "'"));
  }
  if (options.tls.size != 0) {
    throw Error(
        errors::InvalidArgument("UCX does not encrypt, so --transport ucx cannot be used with "
                                "--tls. Leave out one of them"));
  }
  return &Ucx();
}

}  // namespace

OF_Status* OF_NewServer(const OF_ServerOptions* options, OF_Server** server) {
  return Guard([&] {
    Required(server, "server") = nullptr;
    const OF_ServerOptions given = Whole(&Required(options, "options"));
    if (given.max_sessions < 0 || given.max_message_bytes < 0)
      return errors::InvalidArgument("a server's limits cannot be negative");
    const distributed::ServerOptions read = {
        std::string(View(given.cluster)),
        std::string(View(given.job)),
        given.task,
        std::string(View(given.tls)),
        given.insecure != 0,
        given.max_sessions == 0 ? 64 : given.max_sessions,
        given.max_message_bytes == 0 ? int64_t{16} << 30 : given.max_message_bytes,
        FabricFor(given)};
    OfferCuda();
    auto made = std::make_unique<OF_Server>();
    OPFORGE_RETURN_IF_ERROR(Cluster().new_server(&Process::Get().registry, read, &made->server));
    *server = made.release();
    return OkStatus();
  });
}

void OF_DeleteServer(OF_Server* server) { delete server; }

OF_String OF_ServerTarget(const OF_Server* server) {
  return server == nullptr ? OF_String{} : ToAbi(server->server->target());
}

OF_Status* OF_SetDeviceSetter(OF_Graph* graph, int32_t ps_tasks, OF_String ps_job,
                              OF_String worker_job) {
  return Guard([&] {
    runtime::DeviceSetter setter;
    OPFORGE_RETURN_IF_ERROR(setter.Set(ps_tasks, ps_job.size == 0 ? "ps" : View(ps_job),
                                       worker_job.size == 0 ? "worker" : View(worker_job)));
    Required(graph, "graph").graph->set_device_setter(std::move(setter));
    return OkStatus();
  });
}
