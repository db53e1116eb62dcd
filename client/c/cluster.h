// The C API: serving a task of a cluster, and spreading a graph over one. A session uses a cluster
// when its target is "grpc://host:port". gRPC is loaded when it is first needed.

#ifndef OPFORGE_C_CLUSTER_H_
#define OPFORGE_C_CLUSTER_H_

#include "opforge/c/graph.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// One task of a cluster, served on threads of its own. Each session gets the plugins that this
// process has loaded when the session is made. The variables last as long as the server.
typedef struct OF_Server OF_Server;

// Says which task of which cluster a server is, and whom it admits.
typedef struct OF_ServerOptions {
  uint32_t struct_size;
  // The server listens at the address with index `task` in the list of `job` in the cluster.
  int32_t task;
  OF_String job;
  OF_String cluster;  // JSON, as in {"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]}.
  // A folder with ca.pem, cert.pem and key.pem. With it, every connection is encrypted, and both of
  // its ends must show a certificate that the CA has signed.
  OF_String tls;
  int32_t insecure;           // Lets anyone in without `tls`: other users, and other machines.
  int32_t max_sessions;       // Open at once. 0 for 64.
  int64_t max_message_bytes;  // Of the tensors in one message that it takes in. 0 for 16 GiB.
  // How large tensors pass between tasks: "grpc", which is the default, or "ucx". Every task of a
  // cluster must have the same. UCX does not encrypt, so "ucx" is refused together with `tls`.
  OF_String transport;
} OF_ServerOptions;

// Returns once it is listening.
OF_EXPORT OF_Status* OF_NewServer(const OF_ServerOptions* options, OF_Server** server);
// Ends its sessions, and waits for the kernels that are running.
OF_EXPORT void OF_DeleteServer(OF_Server* server);
// "grpc://host:port", for as long as the server lives.
OF_EXPORT OF_String OF_ServerTarget(const OF_Server* server);

// For the nodes that are added from now on: variables go to the `ps_tasks` tasks of `ps_job` in
// turn, a node that changes a variable goes with it, and any other that asks for no job goes to
// `worker_job`. A variable that asks for a task of `ps_job` keeps it. Empty names are "ps" and
// "worker". With 0 tasks, nodes go where they ask to again.
OF_EXPORT OF_Status* OF_SetDeviceSetter(OF_Graph* graph, int32_t ps_tasks, OF_String ps_job,
                                        OF_String worker_job);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_CLUSTER_H_
