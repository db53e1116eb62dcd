// Graph files, binary and text, with the shape functions of the standard ops. A graph that is read
// can be drawn and saved in both forms, and what is saved reads back to the same bytes.

#include <memory>

#include "opforge/base/tensor.h"
#include "opforge/c_api.h"
#include "tests/fuzz/fuzz.h"

namespace opforge::fuzz {
namespace {

using GraphPointer = std::unique_ptr<OF_Graph, decltype(&OF_DeleteGraph)>;

Status Parse(std::string_view bytes, GraphPointer* graph) {
  OF_Graph* parsed = nullptr;
  Status status = Status::Adopt(OF_ParseGraph(detail::ToAbi(bytes), &parsed));
  graph->reset(parsed);
  return status;
}

std::string Serialize(const GraphPointer& graph, int32_t form) {
  Tensor bytes;
  Require(Status::Adopt(OF_SerializeGraph(graph.get(), form, &bytes.abi())));
  return {static_cast<const char*>(bytes.data()), bytes.TotalBytes()};
}

}  // namespace

void Fuzz(std::string_view bytes) {
  GraphPointer graph(nullptr, OF_DeleteGraph);
  if (!Accepts([&] { return Parse(bytes, &graph); })) return;
  Serialize(graph, OF_GRAPH_DOT);
  const std::string binary = Serialize(graph, OF_GRAPH_BINARY);
  Require(Parse(binary, &graph));
  Require(Serialize(graph, OF_GRAPH_BINARY) == binary, "the graph changed");

  // Text keeps no NaN's bits, so it is compared as text.
  const std::string text = Serialize(graph, OF_GRAPH_TEXT);
  Require(Parse(text, &graph));
  Require(Serialize(graph, OF_GRAPH_TEXT) == text, "the graph's text changed");
}

}  // namespace opforge::fuzz
