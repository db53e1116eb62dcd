// Joins the formats of runtime/files, which know only bytes, to the file system.

#include "loader/files.h"

#include <sys/stat.h>

#include <algorithm>

#include "client/c/companions.h"
#include "client/c/handles.h"
#include "framework/host/file/read_file.h"
#include "framework/host/tensors.h"
#include "runtime/files/drawing.h"
#include "runtime/files/elements.h"
#include "runtime/files/npy.h"
#include "runtime/files/saved_graph.h"
#include "runtime/files/saved_model/saved_model.h"
#include "runtime/files/variables.h"
#include "toolchain/compile/files.h"
#include "toolchain/compile/process.h"

using namespace opforge;
using namespace opforge::c_api;

namespace {

// Past this, Graphviz takes many minutes to give a picture that nobody can read.
constexpr int64_t kMaxNodesToLayOut = 5000;

bool HasExtension(OF_String path, std::initializer_list<std::string_view> extensions) {
  const std::string_view name = View(path),
                         own = name.substr(std::min(name.rfind('.'), name.size()));
  return std::find(extensions.begin(), extensions.end(), own) != extensions.end();
}

// Gives `read` the file's bytes. A failure opens as in "Cannot load the graph g.pb: ".
template <typename Read>
OF_Status* Load(std::string_view what, OF_String path, Read read) {
  return Guard([&] {
    const std::string name = PathFrom(path);
    host::MappedFile file;
    Status status = file.Open(name);
    if (status.ok()) status = Status::Adopt(Guard([&] { return read(file.bytes()); }));
    return errors::InContext(status, "Cannot ", what, " ", name);
  });
}

// `write` gives the file's head, and the pieces that follow it.
template <typename Write>
OF_Status* Save(std::string_view what, OF_String path, Write write) {
  return Guard([&] {
    const std::string name = PathFrom(path);
    std::string head;
    std::vector<std::string_view> pieces;
    OPFORGE_RETURN_IF_ERROR(errors::InContext(write(&head, &pieces), "Cannot ", what, " ", name));
    pieces.insert(pieces.begin(), head);
    return toolchain::SaveFile(name, pieces);
  });
}

Status LayOut(const runtime::Graph& graph, std::string* svg) {
  const std::optional<std::string> dot = toolchain::FindProgram("dot");
  if (!dot.has_value()) {
    return errors::FailedPrecondition(
        "SVG needs Graphviz's `dot`, which is not on the PATH. Install Graphviz (on Debian, "
        "`apt install graphviz`), or draw to a .dot file");
  }
  if (graph.num_nodes() > kMaxNodesToLayOut) {
    return errors::ResourceExhausted("the graph has ", graph.num_nodes(), " nodes, and SVG is for ",
                                     kMaxNodesToLayOut, " at most. Draw to a .dot file");
  }
  host::MemoryFile input, output;
  OPFORGE_RETURN_IF_ERROR(input.Create("graph.dot", runtime::DrawAsDot(graph)));
  OPFORGE_RETURN_IF_ERROR(output.Create("graph.svg", ""));
  toolchain::ProcessResult result;
  OPFORGE_RETURN_IF_ERROR(
      toolchain::RunProcess({*dot, "-Tsvg", "-o", output.path(), input.path()}, &result));
  *svg = toolchain::ReadFile(output.path()).value_or("");
  if (result.succeeded && !svg->empty()) return OkStatus();
  return errors::Internal(*dot, " failed: ", result.output);
}

Status Serialize(const OF_Graph* handle, int32_t form, std::string* bytes) {
  const runtime::Graph& graph = *Required(handle, "graph").graph;
  switch (form) {
    case OF_GRAPH_BINARY:
    case OF_GRAPH_TEXT:
      return Codec().encode(runtime::ExportGraph(graph, Process::Get().standard.get()),
                            form == OF_GRAPH_TEXT, bytes);
    case OF_GRAPH_DOT:
      *bytes = runtime::DrawAsDot(graph);
      return OkStatus();
    case OF_GRAPH_SVG:
      return LayOut(graph, bytes);
    default:
      return errors::InvalidArgument(form, " is not a form of a graph");
  }
}

Status Parse(std::string_view bytes, OF_Graph** graph) {
  runtime::GraphFile file;
  auto made = std::make_unique<OF_Graph>();
  OPFORGE_RETURN_IF_ERROR(Codec().decode(bytes, &file));
  OPFORGE_RETURN_IF_ERROR(
      runtime::ImportGraph(std::move(file), &Process::Get().registry, &made->graph));
  made->signature = runtime::ReadSignature(*made->graph);
  Required(graph, "graph");
  *graph = made.release();
  return OkStatus();
}

runtime::Session* SessionOf(OF_Session* session) {
  return Required(session, "session").session.get();
}

}  // namespace

OF_Status* OF_SaveGraph(const OF_Graph* graph, OF_String path) {
  return Save("save the graph to", path, [&](std::string* head, auto* /*pieces*/) {
    const bool as_text = HasExtension(path, {".pbtxt", ".txtpb", ".textproto"});
    return Serialize(graph, as_text ? OF_GRAPH_TEXT : OF_GRAPH_BINARY, head);
  });
}

OF_Status* OF_LoadGraph(OF_String path, OF_Graph** graph) {
  if (graph != nullptr) *graph = nullptr;
  return Guard([&] {
    if (struct stat facts; stat(PathFrom(path).c_str(), &facts) == 0 && S_ISDIR(facts.st_mode))
      return Status::Adopt(OF_LoadSavedModel(path, ToAbi(runtime::kDefaultSignature), graph));
    return Status::Adopt(
        Load("load the graph", path, [&](std::string_view bytes) { return Parse(bytes, graph); }));
  });
}

OF_Status* OF_SerializeGraph(const OF_Graph* graph, int32_t form, OF_Tensor* bytes) {
  return Guard([&] {
    Required(bytes, "bytes") = {};
    std::string text;
    OPFORGE_RETURN_IF_ERROR(Serialize(graph, form, &text));
    OPFORGE_RETURN_IF_ERROR(
        host::AllocateTensor(DT_UINT8, TensorShape({text.size()}).abi(), bytes));
    runtime::CopyElements(text, &Tensor::FromAbi(*bytes));
    return OkStatus();
  });
}

OF_Status* OF_ParseGraph(OF_String bytes, OF_Graph** graph) {
  return Guard([&] {
    Required(graph, "graph") = nullptr;
    return errors::InContext(Parse(View(bytes), graph), "Cannot read the graph");
  });
}

OF_Status* OF_DrawGraph(const OF_Graph* graph, OF_String path) {
  return Save("draw the graph to", path, [&](std::string* head, auto* /*pieces*/) {
    if (HasExtension(path, {".svg"})) return Serialize(graph, OF_GRAPH_SVG, head);
    if (HasExtension(path, {".dot", ".gv"})) return Serialize(graph, OF_GRAPH_DOT, head);
    return errors::InvalidArgument("its name must end in .svg, .dot or .gv");
  });
}

OF_Status* OF_SaveVariables(OF_Session* session, OF_String path) {
  std::vector<Tensor> values;
  return Save("save variables to", path, [&](std::string* head, auto* pieces) {
    runtime::StoredTensors stored;
    OPFORGE_RETURN_IF_ERROR(runtime::ReadVariables(SessionOf(session), &values, &stored));
    return runtime::EncodeSafetensors(stored, head, pieces);
  });
}

OF_Status* OF_RestoreVariables(OF_Session* session, OF_String path) {
  return Load("restore variables from", path, [&](std::string_view bytes) {
    runtime::StoredTensors stored;
    OPFORGE_RETURN_IF_ERROR(runtime::DecodeSafetensors(bytes, &stored));
    return runtime::RestoreVariables(stored, SessionOf(session));
  });
}

OF_Status* OF_SaveTensor(const OF_Tensor* tensor, OF_String path) {
  return Save("save a tensor to", path, [&](std::string* head, auto* pieces) {
    OPFORGE_RETURN_IF_ERROR(host::ValidateTensor(Required(tensor, "tensor")));
    return runtime::EncodeNpy(Tensor::FromAbi(*tensor), head, &pieces->emplace_back());
  });
}

OF_Status* OF_LoadTensor(OF_String path, OF_Tensor* tensor) {
  if (tensor != nullptr) *tensor = {};
  return Load("load the tensor", path, [&](std::string_view bytes) {
    return runtime::DecodeNpy(bytes, &Tensor::FromAbi(Required(tensor, "tensor")));
  });
}

OF_Status* OF_StartTrace(OF_Session* session) {
  return Guard([&] { return SessionOf(session)->trace().Start(); });
}

OF_Status* OF_StopTrace(OF_Session* session, OF_String path) {
  return Guard([&] {
    std::string json;
    OPFORGE_RETURN_IF_ERROR(SessionOf(session)->trace().Stop(&json));
    return path.size == 0 ? OkStatus() : toolchain::SaveFile(PathFrom(path), {json});
  });
}
