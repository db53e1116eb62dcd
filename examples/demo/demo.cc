// Loads the plugin that its argument names, and runs the op My in a graph. This program is not
// linked against the op: my_op.h holds only the wrapper that `opforge gen` made from the plugin.

#include <iostream>
#include <memory>
#include <vector>

#include "my_op.h"
#include "opforge/client.h"

using namespace opforge;

Status Demo(const char* plugin) {
  OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(plugin));

  Scope scope = Scope::NewRootScope();
  const Output msg = ops::Const(scope, "my op!");
  const Output a = ops::Const(scope, {3, 2});
  ops::My(scope.WithOpName("my_ops_out"), msg, a);

  const std::unique_ptr<Session> session = NewSession();
  OPFORGE_RETURN_IF_ERROR(session->Create(scope));
  std::vector<Tensor> outputs;
  OPFORGE_RETURN_IF_ERROR(session->Run({}, {"my_ops_out"}, {}, &outputs));

  for (const int32 element : outputs[0].flat<int32>()) std::cout << element << ',';
  std::cout << '\n';
  return OkStatus();
}

int main(int argc, char** argv) {
  const Status status = Demo(argc > 1 ? argv[1] : "my_op.so");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
