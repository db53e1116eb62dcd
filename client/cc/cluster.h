// Serving a task of a cluster, and spreading a graph over one.

#ifndef OPFORGE_CC_CLUSTER_H_
#define OPFORGE_CC_CLUSTER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "opforge/cc/graph.h"
#include "opforge/cc/library.h"

namespace opforge {

// Says which task of which cluster a server is, and whom it admits, as OF_ServerOptions does.
struct ServerOptions {
  std::string cluster;  // JSON, as in {"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]}.
  // The server listens at the address with index `task` in the list of `job` in the cluster.
  std::string job;
  int task = 0;
  std::string tls;  // A folder with ca.pem, cert.pem and key.pem.
  // If this is set, a server without `tls` lets anyone in: other users, and other machines.
  bool insecure = false;
  // At most this many sessions may be open at once. 0 means 64.
  int max_sessions = 0;
  // The tensors in one incoming message may take at most this many bytes. 0 means 16 GiB.
  int64_t max_message_bytes = 0;
  // Large tensors pass between tasks over "grpc" or "ucx". The latter is refused with `tls`.
  std::string transport = "grpc";
};

// One task, served on threads of its own from Start until Stop or the destructor. Each session gets
// the plugins that this process has loaded when the session is made.
class Server {
 public:
  // Returns once the server is listening. Fails if it is running already.
  Status Start(const ServerOptions& options) {
    if (handle_ != nullptr) return errors::FailedPrecondition("the server is running already");
    OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
    const OF_ServerOptions abi = {sizeof(abi),
                                  options.task,
                                  detail::ToAbi(options.job),
                                  detail::ToAbi(options.cluster),
                                  detail::ToAbi(options.tls),
                                  options.insecure,
                                  options.max_sessions,
                                  options.max_message_bytes,
                                  detail::ToAbi(options.transport)};
    OF_Server* made = nullptr;
    Status status = Status::Adopt(OF_NewServer(&abi, &made));
    handle_.reset(made);
    return status;
  }

  // Ends its sessions, waits for the kernels that are running, and frees its variables.
  void Stop() { handle_.reset(); }

  // "grpc://host:port"; empty unless it is running.
  std::string target() const { return std::string(detail::View(OF_ServerTarget(handle_.get()))); }

 private:
  std::unique_ptr<OF_Server, void (*)(OF_Server*)> handle_{nullptr, OF_DeleteServer};
};

// From now on the graph's variables go to the parameter servers in turn, and its other nodes to the
// workers. See OF_SetDeviceSetter.
inline Status SetDeviceSetter(const Graph& graph, int ps_tasks, std::string_view ps_job = "ps",
                              std::string_view worker_job = "worker") {
  return Status::Adopt(OF_SetDeviceSetter(graph.handle(), ps_tasks, detail::ToAbi(ps_job),
                                          detail::ToAbi(worker_job)));
}

}  // namespace opforge

#endif  // OPFORGE_CC_CLUSTER_H_
