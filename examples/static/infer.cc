// Runs a graph on one tensor with the library that `./dev static` makes, and prints the floats of
// its output, one to a line.
//
//   infer GRAPH.pb INPUT_NAME INPUT.npy OUTPUT_NAME [VARIABLES.safetensors]
//
// It prints with <cstdio>, as <iostream> would add over half a megabyte to a static program.

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <vector>

#include "opforge/client.h"

using namespace opforge;

// libstdc++'s own report of an uncaught exception would add its 47 KB decoder of C++ names.
void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }

Status Infer(char** arguments) {
  Graph graph;
  OPFORGE_RETURN_IF_ERROR(LoadGraph(arguments[0], &graph));
  const std::unique_ptr<Session> session = NewSession();
  OPFORGE_RETURN_IF_ERROR(session->Create(graph));
  if (arguments[4] != nullptr)
    OPFORGE_RETURN_IF_ERROR(RestoreVariables(session.get(), arguments[4]));

  Tensor input;
  OPFORGE_RETURN_IF_ERROR(LoadTensor(arguments[2], &input));
  std::vector<Tensor> outputs;
  OPFORGE_RETURN_IF_ERROR(session->Run({{arguments[1], input}}, {arguments[3]}, {}, &outputs));
  if (outputs[0].dtype() != DT_FLOAT) return errors::InvalidArgument("the output is not of floats");
  for (const float element : outputs[0].flat<float>()) std::printf("%.9g\n", element);
  return OkStatus();
}

int main(int argc, char** argv) {
  if (argc != 5 && argc != 6) {
    std::fputs("usage: infer GRAPH INPUT_NAME INPUT.npy OUTPUT_NAME [VARIABLES]\n", stderr);
    return 2;
  }
  const Status status = Infer(argv + 1);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
