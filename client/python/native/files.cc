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

GraphHandle LoadSavedModel(nb::handle path, nb::handle signature) {
  const OF_String folder = TextOf(path), name = TextOf(signature);
  OF_Graph* graph = nullptr;
  CheckWithoutGil([&] { return OF_LoadSavedModel(folder, name, &graph); });
  return {Owned<OF_Graph, OF_DeleteGraph>(graph)};
}

template <auto kTensorAt>
nb::dict NamedTensors(const GraphHandle& self) {
  nb::dict named;
  for (int32_t i = 0;; ++i) {
    OF_String name = {};
    const OF_Output tensor = kTensorAt(self.graph.get(), i, &name);
    if (tensor.operation == nullptr) return named;
    named[ToStr(name)] = OutputHandle{tensor};
  }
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
  m.def("load_saved_model", LoadSavedModel);
  m.def("signature_inputs", NamedTensors<OF_GraphSignatureInput>);
  m.def("signature_outputs", NamedTensors<OF_GraphSignatureOutput>);
  m.def("save_graph", WithGraph<OF_SaveGraph>);
  m.def("draw_graph", WithGraph<OF_DrawGraph>);
  m.def("save_variables", WithSession<OF_SaveVariables>);
  m.def("restore_variables", WithSession<OF_RestoreVariables>);
  m.def("start_trace", [](const SessionHandle& self) { Check(OF_StartTrace(self.session.get())); });
  m.def("stop_trace", WithSession<OF_StopTrace>);
}

}  // namespace opforge::python
