#include <map>
#include <optional>
#include <string>
#include <utility>

#include "client/c/callbacks.h"
#include "client/c/handles.h"
#include "framework/host/tensors.h"
#include "runtime/nn/built_in_layers.h"
#include "runtime/nn/freeze.h"
#include "runtime/nn/net.h"

using namespace opforge;
using namespace opforge::c_api;
namespace nn = opforge::runtime::nn;

struct OF_Net {
  OF_Net(std::shared_ptr<runtime::Graph> graph, int64_t seed) : net(std::move(graph), seed) {}

  nn::Net net;
  std::vector<OF_Output> tops;  // The result of the last OF_NetApplyLayer.
  // The fields below are set when the net is compiled.
  OF_NetProgram program = {};
  std::vector<OF_Output> results;
  std::map<const nn::Blob*, OF_Blob> blobs;
};

namespace {

nn::Layer& LayerOf(OF_Layer* layer) {
  return Required(reinterpret_cast<nn::Layer*>(layer), "layer");
}

std::vector<std::string> Names(Span<OF_String> names) {
  std::vector<std::string> copies;
  for (OF_String name : names) copies.emplace_back(View(name));
  return copies;
}

nn::ForwardFunction CallersForward(OF_ForwardFn forward, void* user) {
  return [=](nn::Layer& /*layer*/, const runtime::NodeWriter& writer,
             Span<runtime::Output> bottoms) {
    std::vector<runtime::Output> tops;
    OF_Results results = {&tops};
    runtime::ThrowIfError(
        FromCallback(forward(user, ToAbi(writer.scope()), ToAbi(writer.device()),
                             ToC(bottoms).data(), static_cast<int32_t>(bottoms.size()), &results)));
    return tops;
  };
}

}  // namespace

OF_Status* OF_NewNet(OF_Graph* graph, int64_t seed, OF_Net** net) {
  return Guard([&] {
    Required(net, "net") = nullptr;
    *net = new OF_Net(Required(graph, "graph").graph, seed);
    return OkStatus();
  });
}

void OF_DeleteNet(OF_Net* net) { delete net; }

OF_Status* OF_NetNewLayer(OF_Net* net, const OF_LayerSpec* spec, OF_Layer** layer) {
  return Guard([&] {
    Required(layer, "layer") = nullptr;
    const OF_LayerSpec given = Whole(&Required(spec, "spec"));
    AttrList attrs;
    OPFORGE_RETURN_IF_ERROR(host::ImportAttrs(given.attrs, given.num_attrs, &attrs));
    const std::string op(View(given.op));
    std::string kind(View(given.kind));
    nn::ForwardFunction forward = !op.empty() ? nn::OpLayer(op, std::move(attrs))
                                  : given.forward != nullptr
                                      ? CallersForward(given.forward, given.user)
                                      : nn::BuiltInLayer(kind, std::move(attrs));
    if (kind.empty()) kind = op.empty() ? "Layer" : op;
    *layer = reinterpret_cast<OF_Layer*>(
        Required(net, "net")
            .net.NewLayer(std::string(View(given.name)), std::move(kind), std::move(forward),
                          given.backward == nullptr ? nullptr : FromC(given.backward, given.user)));
    return OkStatus();
  });
}

OF_Status* OF_NetAddInput(OF_Net* net, OF_String name, int32_t dtype, const OF_Shape* shape,
                          int32_t needs_gradient) {
  return Guard([&] {
    OPFORGE_RETURN_IF_ERROR(host::ValidateShape(Required(shape, "shape"), true));
    Required(net, "net")
        .net.AddInput(View(name), static_cast<DataType>(dtype), PartialTensorShape::FromAbi(*shape),
                      needs_gradient != 0);
    return OkStatus();
  });
}

OF_Status* OF_NetAddLayer(OF_Net* net, OF_Layer* layer, const OF_String* needs, int32_t num_needs,
                          const OF_String* provides, int32_t num_provides, OF_String device) {
  return Guard([&] {
    Required(net, "net")
        .net.AddLayer(&LayerOf(layer), Names(Array(needs, num_needs, "needs")),
                      Names(Array(provides, num_provides, "provides")), std::string(View(device)));
    return OkStatus();
  });
}

OF_Status* OF_NetApplyLayer(OF_Net* net, OF_Layer* layer, const OF_Output* bottoms,
                            int32_t num_bottoms, OF_String device, const OF_Output** tops,
                            int32_t* num_tops) {
  return Guard([&] {
    Required(net, "net").net.CheckApplicable(&LayerOf(layer));
    net->tops =
        ToC(LayerOf(layer).Apply(FromC(Array(bottoms, num_bottoms, "bottoms")), View(device)));
    Required(tops, "tops") = net->tops.data();
    Required(num_tops, "num_tops") = static_cast<int32_t>(net->tops.size());
    return OkStatus();
  });
}

OF_Status* OF_LayerAddParam(OF_Layer* layer, OF_String name, OF_Output initial_value,
                            OF_String device, OF_Output* value) {
  return Guard([&] {
    Required(value, "value") =
        ToC(LayerOf(layer).Param(View(name), View(device), [&] { return FromC(initial_value); }));
    return OkStatus();
  });
}

OF_Status* OF_NetCompile(OF_Net* net, const OF_CompileOptions* options,
                         const OF_NetProgram** program) {
  return Guard([&] {
    Required(program, "program") = nullptr;
    nn::Net& built = Required(net, "net").net;
    const OF_CompileOptions given = Whole(options);
    std::optional<nn::Optimizer> optimizer;
    if (given.optimizer.size != 0) {
      AttrList attrs;
      OPFORGE_RETURN_IF_ERROR(
          host::ImportAttrs(given.optimizer_attrs, given.num_optimizer_attrs, &attrs));
      optimizer.emplace(&built.graph(), View(given.optimizer), std::move(attrs));
    }
    const nn::Program compiled =
        built.Compile(View(given.loss), optimizer ? &*optimizer : nullptr,
                      FromC(Array(given.overrides, given.num_overrides, "overrides")));

    for (const nn::Blob& blob : built.blobs()) {
      net->blobs[&blob] = {sizeof(OF_Blob), ToAbi(blob.name), ToC(blob.value), ToC(blob.gradient),
                           ToC(blob.initializer)};
    }
    net->results = ToC(compiled.results);
    net->program = {sizeof(OF_NetProgram), static_cast<int32_t>(net->results.size()),
                    net->results.data(),   ToC(compiled.init),
                    ToC(compiled.update),  ToC(compiled.init_missing)};
    *program = &net->program;
    return OkStatus();
  });
}

const OF_Blob* OF_NetBlob(const OF_Net* net, const OF_Layer* layer, int32_t index) {
  if (net == nullptr || static_cast<size_t>(index) >= net->blobs.size()) return nullptr;
  const nn::Blob* blob = &net->net.blobs()[index];
  if (layer != nullptr) {
    const std::vector<const nn::Blob*>& params =
        reinterpret_cast<const nn::Layer*>(layer)->params();
    blob = static_cast<size_t>(index) < params.size() ? params[index] : nullptr;
  }
  const auto found = net->blobs.find(blob);
  return found == net->blobs.end() ? nullptr : &found->second;
}

OF_Status* OF_NetFindBlob(const OF_Net* net, OF_String name, const OF_Blob** blob) {
  return Guard([&] {
    if (Required(net, "net").program.init == nullptr) {
      return errors::FailedPrecondition("the net has no blobs until it is compiled");
    }
    Required(blob, "blob") = &net->blobs.at(&net->net.FindBlob(View(name)));
    return OkStatus();
  });
}

OF_Status* OF_FreezeGraph(const OF_Graph* graph, OF_Session* session, const OF_Output* outputs,
                          int32_t num_outputs, OF_Graph** frozen) {
  return Guard([&] {
    Required(frozen, "frozen") = nullptr;
    const runtime::Graph& whole = *Required(graph, "graph").graph;
    auto made = std::make_shared<runtime::Graph>(&whole.registry());
    nn::Freeze(whole, Required(session, "session").session.get(),
               FromC(Array(outputs, num_outputs, "outputs")), made.get());
    *frozen = new OF_Graph{std::move(made)};
    return OkStatus();
  });
}
