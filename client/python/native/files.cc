// Graphs, variables and traces in files. Paths cross as bytes.

#include "client/python/native/handles.h"

namespace opforge::python {
namespace {

GraphHandle LoadGraph(nb::handle path) {
  const OF_String name = TextOf(path);
  OF_Graph* graph = nullptr;
  CheckWithoutGil([&] { return OF_LoadGraph(name, &graph); });
  return {Owned<OF_Graph, OF_DeleteGraph>(graph)};
}

template <auto kWrite>
void WithGraph(const GraphHandle& self, nb::handle path) {
  const OF_String name = TextOf(path);
  CheckWithoutGil([&] { return kWrite(self.graph.get(), name); });
}

template <auto kUse>
void WithSession(const SessionHandle& self, nb::handle path) {
  const OF_String name = TextOf(path);
  CheckWithoutGil([&] { return kUse(self.session.get(), name); });
}

}  // namespace

OPFORGE_BINDING(Files, m) {
  m.def("load_graph", LoadGraph);
  m.def("save_graph", WithGraph<OF_SaveGraph>);
  m.def("draw_graph", WithGraph<OF_DrawGraph>);
  m.def("save_variables", WithSession<OF_SaveVariables>);
  m.def("restore_variables", WithSession<OF_RestoreVariables>);
  m.def("start_trace", [](const SessionHandle& self) { Check(OF_StartTrace(self.session.get())); });
  m.def("stop_trace", WithSession<OF_StopTrace>);
}

}  // namespace opforge::python
