// _core.add_gradients, _core.Net and _core.freeze.

#include <vector>

#include "client/python/native/attrs.h"
#include "client/python/native/callbacks.h"
#include "client/python/native/handles.h"
#include "client/python/native/numpy.h"

namespace opforge::python {
namespace {

struct NetHandle {
  Owned<OF_Net, OF_DeleteNet> net;
};

// A LayerHandle does not keep its net alive.
struct LayerHandle {
  OF_Layer* layer;
};

template <typename T>
int32_t Count(const std::vector<T>& items) {
  return static_cast<int32_t>(items.size());
}

nb::list AddGradients(const GraphHandle& graph, nb::handle ys, nb::handle y_gradients,
                      nb::handle xs, nb::handle constants, bool zeros_if_unconnected,
                      const nb::dict& overrides, nb::handle scope) {
  const std::vector<OF_Output> y = ReadOutputs(ys), dy = ReadOutputs(y_gradients),
                               x = ReadOutputs(xs), stops = ReadOutputs(constants);
  if (dy.size() != y.size()) {
    Refuse(kWrongValue, "grad_ys has ", dy.size(), " tensors, but ys has ", y.size());
  }
  const std::vector<OF_GradientOverride> functions = ReadOverrides(overrides);
  const OF_GradientSpec spec = {
      sizeof(spec), Count(y),  Count(x), Count(stops), Count(functions), zeros_if_unconnected,
      y.data(),     dy.data(), x.data(), stops.data(), functions.data(), TextOf(scope)};
  std::vector<OF_Output> gradients(x.size());
  CheckAfterCallbacks(OF_GraphAddGradients(graph.graph.get(), &spec, gradients.data()));
  return FromOutputs(gradients.data(), gradients.size());
}

// Converts settings to attrs. Each value's Python type decides its kind, which the library checks.
AttrList ReadSettings(nb::handle kind, const nb::dict& values) {
  AttrList attrs;
  for (const auto item : values) {
    PyObject* value = item.second.ptr();
    const std::string_view name = View(TextOf(item.first));
    const OF_AttrKind attr_kind = PyBool_Check(value)         ? OF_ATTR_BOOL
                                  : PyUnicode_Check(value)    ? OF_ATTR_STRING
                                  : PyIndex_Check(value) != 0 ? OF_ATTR_INT
                                                              : OF_ATTR_FLOAT;
    InContext([&] { return StrCat(View(TextOf(kind)), ": ", name); },
              [&] { attrs.emplace_back(name, ReadAttr(attr_kind, /*is_list=*/false, value)); });
  }
  return attrs;
}

std::vector<OF_String> ReadNames(const nb::tuple& names) {
  std::vector<OF_String> texts;
  for (const nb::handle name : names) texts.push_back(TextOf(name));
  return texts;
}

// `owner` gets the callbacks, and must outlive the net.
LayerHandle NewLayer(const NetHandle& self, nb::handle name, nb::handle kind,
                     const nb::dict& settings, nb::handle owner, bool has_forward,
                     bool has_backward) {
  const AttrList read = ReadSettings(kind, settings);
  const std::vector<OF_Attr> attrs = ToAbi(read);
  OF_LayerSpec spec = {};
  spec.struct_size = sizeof(spec);
  spec.name = TextOf(name);
  spec.kind = TextOf(kind);
  spec.attrs = attrs.data();
  spec.num_attrs = Count(attrs);
  spec.forward = has_forward ? CallForward : nullptr;
  spec.backward = has_backward ? CallBackward : nullptr;
  spec.user = owner.ptr();
  LayerHandle made = {};
  Check(OF_NetNewLayer(self.net.get(), &spec, &made.layer));
  return made;
}

void AddInput(const NetHandle& self, nb::handle name, nb::handle dtype, nb::handle shape,
              bool needs_gradient) {
  const DataType type = ReadDataType(dtype);
  Check(
      OF_NetAddInput(self.net.get(), TextOf(name), type, &ReadShape(shape).abi(), needs_gradient));
}

nb::object FromNode(const OF_Operation* node) {
  return node == nullptr ? nb::none() : nb::cast(NodeHandle{node});
}

nb::tuple Compile(const NetHandle& self, nb::handle loss, nb::handle optimizer,
                  const nb::dict& settings, const nb::dict& overrides) {
  const AttrList read = ReadSettings(optimizer, settings);
  const std::vector<OF_Attr> attrs = ToAbi(read);
  const std::vector<OF_GradientOverride> functions = ReadOverrides(overrides);
  const OF_CompileOptions options = {sizeof(options), Count(attrs),      Count(functions),
                                     TextOf(loss),    TextOf(optimizer), attrs.data(),
                                     functions.data()};
  const OF_NetProgram* program = nullptr;
  CheckAfterCallbacks(OF_NetCompile(self.net.get(), &options, &program));
  return nb::make_tuple(FromOutputs(program->results, program->num_results),
                        FromNode(program->init_missing), FromNode(program->update));
}

nb::tuple FromBlob(const OF_Blob& blob) {
  return nb::make_tuple(ToStr(blob.name), OutputHandle{blob.value},
                        FromOutputs(&blob.gradient, 1)[0], FromNode(blob.initializer));
}

nb::list Params(const NetHandle& self, const LayerHandle* layer) {
  const OF_Layer* owner = layer == nullptr ? nullptr : layer->layer;
  nb::list params;
  for (int32_t i = 0; const OF_Blob* blob = OF_NetBlob(self.net.get(), owner, i); ++i) {
    if (blob->initializer != nullptr) params.append(FromBlob(*blob));
  }
  return params;
}

}  // namespace

OPFORGE_BINDING(Training, m) {
  m.def("add_gradients", AddGradients);
  m.def("freeze", [](const GraphHandle& graph, const SessionHandle& session, nb::handle tensors) {
    const std::vector<OF_Output> outputs = ReadOutputs(tensors);
    OF_Graph* frozen = nullptr;
    CheckWithoutGil([&] {
      return OF_FreezeGraph(graph.graph.get(), session.session.get(), outputs.data(),
                            Count(outputs), &frozen);
    });
    return GraphHandle{Owned<OF_Graph, OF_DeleteGraph>(frozen)};
  });

  nb::class_<LayerHandle>(m, "Layer")
      .def("add_param", [](const LayerHandle& self, nb::handle name, const OutputHandle& initial,
                           nb::handle device) {
        OutputHandle value = {};
        Check(OF_LayerAddParam(self.layer, TextOf(name), initial.output, TextOf(device),
                               &value.output));
        return value;
      });

  nb::class_<NetHandle>(m, "Net")
      .def("__init__",
           [](NetHandle* self, const GraphHandle& graph, int64_t seed) {
             OF_Net* net = nullptr;
             Check(OF_NewNet(graph.graph.get(), seed, &net));
             new (self) NetHandle{Owned<OF_Net, OF_DeleteNet>(net)};
           })
      .def("new_layer", NewLayer)
      .def("add_input", AddInput, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("add_layer",
           [](const NetHandle& self, const LayerHandle& layer, const nb::tuple& needs,
              const nb::tuple& provides, nb::handle device) {
             const std::vector<OF_String> in = ReadNames(needs), out = ReadNames(provides);
             Check(OF_NetAddLayer(self.net.get(), layer.layer, in.data(), Count(in), out.data(),
                                  Count(out), TextOf(device)));
           })
      .def("apply",
           [](const NetHandle& self, const LayerHandle& layer, nb::handle bottoms,
              nb::handle device) {
             const std::vector<OF_Output> in = ReadOutputs(bottoms);
             const OF_Output* tops = nullptr;
             int32_t count = 0;
             CheckAfterCallbacks(OF_NetApplyLayer(self.net.get(), layer.layer, in.data(), Count(in),
                                                  TextOf(device), &tops, &count));
             return FromOutputs(tops, count);
           })
      .def("compile", Compile)
      .def("params", Params, nb::arg().none())
      .def("find_blob", [](const NetHandle& self, nb::handle name) {
        const OF_Blob* blob = nullptr;
        Check(OF_NetFindBlob(self.net.get(), TextOf(name), &blob));
        return FromBlob(*blob);
      });
}

}  // namespace opforge::python
