// Joins a cluster as its first worker, and counts in a variable on its parameter server.
//
//   count '{"ps": ["127.0.0.1:2222"], "worker": ["127.0.0.1:2223"]}'

#include <iostream>

#include "opforge/client.h"
#include "opforge/ops.h"

using namespace opforge;

Status Count(const std::string& cluster) {
  ServerOptions task;
  task.cluster = cluster;
  task.job = "worker";
  Server server;
  OPFORGE_RETURN_IF_ERROR(server.Start(task));

  const Scope root = Scope::NewRootScope();
  OPFORGE_RETURN_IF_ERROR(SetDeviceSetter(root.graph(), /*ps_tasks=*/1));
  const Output count = ops::VariableV2(root, PartialTensorShape({1}), DT_INT32);
  const Output reset = ops::Assign(root, count, {0});
  const Output next = ops::AssignAdd(root, count, {1});

  SessionOptions options;
  options.target = server.target();
  Session session(options);
  OPFORGE_RETURN_IF_ERROR(session.Create(root));
  OPFORGE_RETURN_IF_ERROR(session.Run({}, {}, {reset}, nullptr));
  std::vector<Tensor> results;
  for (int i = 0; i < 3; ++i) {
    OPFORGE_RETURN_IF_ERROR(session.Run({}, {next}, {}, &results));
    std::cout << results[0].vec<int32_t>()(0) << "\n";
  }
  return OkStatus();
}

int main(int argc, char** argv) {
  const Status status = argc == 2 ? Count(argv[1]) : errors::InvalidArgument("give the cluster");
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
