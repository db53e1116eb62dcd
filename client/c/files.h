// The C API: graphs, variables, tensors and traces in files.
//
// A save replaces its file atomically, so neither a reader nor a crash can see a partial file. A
// load that fails changes nothing.

#ifndef OPFORGE_C_FILES_H_
#define OPFORGE_C_FILES_H_

#include "opforge/c/graph.h"
#include "opforge/c/session.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// Writes a protobuf that is also a TensorFlow GraphDef: as text if `path` ends in ".pbtxt",
// ".txtpb" or ".textproto", and otherwise as binary. The values of variables are not part of a
// graph.
OF_EXPORT OF_Status* OF_SaveGraph(const OF_Graph* graph, OF_String path);
// Makes a new graph from a binary or text file, whatever its name. The plugins of its ops must be
// loaded already, since a file never causes a plugin to load. If `path` is a folder, this is
// OF_LoadSavedModel with the signature "serving_default".
OF_EXPORT OF_Status* OF_LoadGraph(OF_String path, OF_Graph** graph);
// Makes a new graph from one signature of the TensorFlow SavedModel in `folder`. The graph holds
// the values of the variables, so a session can run it at once. If the signature needs anything
// that OpForge or the loaded plugins lack, the failure lists all of it.
OF_EXPORT OF_Status* OF_LoadSavedModel(OF_String folder, OF_String signature, OF_Graph** graph);

// OF_GraphSignatureInput and OF_GraphSignatureOutput return the tensors of the signature that a
// graph was loaded with, in the order of their names. Each sets `name`, which may be NULL, to text
// that lives as long as the graph. Past the last tensor, the result's `operation` is NULL. Only a
// graph that came from a SavedModel has any, and it keeps them when it is saved and loaded again.
OF_EXPORT OF_Output OF_GraphSignatureInput(const OF_Graph* graph, int32_t index, OF_String* name);
OF_EXPORT OF_Output OF_GraphSignatureOutput(const OF_Graph* graph, int32_t index, OF_String* name);

// Forms of a graph.
enum {
  OF_GRAPH_BINARY = 0,
  OF_GRAPH_TEXT = 1,
  OF_GRAPH_DOT = 2,  // A drawing, for Graphviz to lay out.
  OF_GRAPH_SVG = 3   // A drawing, laid out by Graphviz's `dot`, which must be on the PATH.
};

// Writes the graph in an OF_GRAPH_* form to `bytes`, a new vector of uint8.
OF_EXPORT OF_Status* OF_SerializeGraph(const OF_Graph* graph, int32_t form, OF_Tensor* bytes);
// Makes a new graph from the binary or the text form, as OF_LoadGraph does from a file.
OF_EXPORT OF_Status* OF_ParseGraph(OF_String bytes, OF_Graph** graph);

// Writes a drawing with scopes, shapes and devices. `path` ends in ".svg", or in ".dot" or ".gv".
OF_EXPORT OF_Status* OF_DrawGraph(const OF_Graph* graph, OF_String path);

// Writes every variable of the session's graph, by name, as safetensors. Each must have a value.
OF_EXPORT OF_Status* OF_SaveVariables(OF_Session* session, OF_String path);
// Restores every variable of the session's graph from the file. On failure no variable changes. The
// file may hold other tensors too, such as an optimiser's state that the graph lacks.
OF_EXPORT OF_Status* OF_RestoreVariables(OF_Session* session, OF_String path);

// Writes the tensor as a NumPy .npy file.
OF_EXPORT OF_Status* OF_SaveTensor(const OF_Tensor* tensor, OF_String path);
// Makes a new tensor from a NumPy .npy file.
OF_EXPORT OF_Status* OF_LoadTensor(OF_String path, OF_Tensor* tensor);

// Has the session note when each node runs and on which thread, until OF_StopTrace.
OF_EXPORT OF_Status* OF_StartTrace(OF_Session* session);
// Ends the trace, and writes it in Chrome's JSON trace format, which Perfetto opens. If `path` is
// empty or the write fails, the trace is dropped.
OF_EXPORT OF_Status* OF_StopTrace(OF_Session* session, OF_String path);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_FILES_H_
