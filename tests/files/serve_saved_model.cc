// Usage: serve_saved_model FOLDER SIGNATURE
// Feeds 3 to the signature's input "n", and prints its output "after".

#include <iostream>

#include "opforge/client.h"

using namespace opforge;

Status Serve(const char* folder, const char* name) {
  Graph graph;
  OPFORGE_RETURN_IF_ERROR(LoadGraph(folder, name, &graph));
  const GraphSignature signature = graph.signature();
  Session session;
  std::vector<Tensor> outputs;
  OPFORGE_RETURN_IF_ERROR(session.Create(graph));
  OPFORGE_RETURN_IF_ERROR(
      session.Run({{signature.inputs.at("n"), 3}}, {signature.outputs.at("after")}, {}, &outputs));
  std::cout << "n: 3\nafter: " << outputs[0].scalar<int32_t>()() << "\n";
  return OkStatus();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Status status = Serve(argv[1], argv[2]);
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
