// Usage: serve PLUGIN GRAPH VARIABLES X.npy FOLDER
// Runs a saved model on X, and writes each kind of file to FOLDER.

#include <clocale>
#include <iostream>

#include "opforge/client.h"

using namespace opforge;

Status Serve(char** argv) {
  Graph graph;
  Session session;
  Tensor x;
  std::vector<Tensor> outputs;
  OPFORGE_RETURN_IF_ERROR(LoadOpLibrary(argv[1]));
  OPFORGE_RETURN_IF_ERROR(LoadGraph(argv[2], &graph));
  OPFORGE_RETURN_IF_ERROR(session.Create(graph));
  OPFORGE_RETURN_IF_ERROR(RestoreVariables(&session, argv[3]));
  OPFORGE_RETURN_IF_ERROR(LoadTensor(argv[4], &x));

  const std::string folder = argv[5];
  OPFORGE_RETURN_IF_ERROR(StartTrace(&session));
  OPFORGE_RETURN_IF_ERROR(session.Run({{"x", x}}, {"y"}, {}, &outputs));
  OPFORGE_RETURN_IF_ERROR(StopTrace(&session, folder + "/trace.json"));
  OPFORGE_RETURN_IF_ERROR(SaveTensor(outputs[0], folder + "/y.npy"));
  OPFORGE_RETURN_IF_ERROR(SaveVariables(session, folder + "/model.safetensors"));
  OPFORGE_RETURN_IF_ERROR(DrawGraph(graph, folder + "/model.dot"));

  Tensor text;
  OF_Graph* copy = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      Status::Adopt(OF_SerializeGraph(graph.handle(), OF_GRAPH_TEXT, &text.abi())));
  OPFORGE_RETURN_IF_ERROR(
      Status::Adopt(OF_ParseGraph({text.tensor_data().data(), text.TotalBytes()}, &copy)));
  return SaveGraph(Graph(copy), folder + "/model.pbtxt");
}

int main(int argc, char** argv) {
  if (argc != 6 || std::setlocale(LC_ALL, "") == nullptr) return 2;
  std::cout << std::localeconv()->decimal_point << Serve(argv);
}
