// Graphs, variables, tensors and traces in files. opforge/c/files.h has each function's contract.

#ifndef OPFORGE_CC_FILES_H_
#define OPFORGE_CC_FILES_H_

#include <string_view>

#include "opforge/base/status.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/c_api.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/library.h"
#include "opforge/cc/session.h"

namespace opforge {

// Writes the graph as text if `path` ends in ".pbtxt", and otherwise as binary.
inline Status SaveGraph(const Graph& graph, std::string_view path) {
  return Status::Adopt(OF_SaveGraph(graph.handle(), detail::ToAbi(path)));
}

// Reads a graph's file, or the signature "serving_default" of a SavedModel's folder. Load the
// plugins of its ops first. After a failure `graph` is as it was.
inline Status LoadGraph(std::string_view path, Graph* graph) {
  OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
  OF_Graph* loaded = nullptr;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_LoadGraph(detail::ToAbi(path), &loaded)));
  *graph = Graph(loaded);
  return OkStatus();
}

// Reads one signature of a SavedModel's folder. Graph::signature() then names its tensors.
inline Status LoadGraph(std::string_view folder, std::string_view signature, Graph* graph) {
  OPFORGE_RETURN_IF_ERROR(detail::RegisterLinkedOps());
  OF_Graph* loaded = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      Status::Adopt(OF_LoadSavedModel(detail::ToAbi(folder), detail::ToAbi(signature), &loaded)));
  *graph = Graph(loaded);
  return OkStatus();
}

// Writes a drawing of the graph. `path` ends in ".svg", which needs Graphviz, or in ".dot".
inline Status DrawGraph(const Graph& graph, std::string_view path) {
  return Status::Adopt(OF_DrawGraph(graph.handle(), detail::ToAbi(path)));
}

// Writes every variable of the session's graph, as safetensors.
inline Status SaveVariables(const Session& session, std::string_view path) {
  return Status::Adopt(OF_SaveVariables(session.handle(), detail::ToAbi(path)));
}

// Restores every variable of the session's graph from the file. On failure no variable changes.
inline Status RestoreVariables(Session* session, std::string_view path) {
  return Status::Adopt(OF_RestoreVariables(session->handle(), detail::ToAbi(path)));
}

// Writes the tensor as a NumPy .npy file.
inline Status SaveTensor(const Tensor& tensor, std::string_view path) {
  return Status::Adopt(OF_SaveTensor(&detail::ToAbiForm(tensor).abi(), detail::ToAbi(path)));
}

// Reads a NumPy .npy file. A failure leaves `tensor` unchanged.
inline Status LoadTensor(std::string_view path, Tensor* tensor) {
  Tensor loaded;
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_LoadTensor(detail::ToAbi(path), &loaded.abi())));
  *tensor = detail::ToCppForm(loaded);
  return OkStatus();
}

// Has the session note when each node runs and on which thread, until StopTrace.
inline Status StartTrace(Session* session) {
  return Status::Adopt(OF_StartTrace(session->handle()));
}
// Ends the trace, and writes it to `path` as a timeline that Perfetto opens.
inline Status StopTrace(Session* session, std::string_view path) {
  return Status::Adopt(OF_StopTrace(session->handle(), detail::ToAbi(path)));
}

}  // namespace opforge

#endif  // OPFORGE_CC_FILES_H_
