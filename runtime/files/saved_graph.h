// A Graph to and from what its file says.
//
// OpForge's additions to TensorFlow's format are attrs whose names start with "_", which TensorFlow
// and Netron pass over. Their names and meanings never change.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_GRAPH_H_
#define OPFORGE_RUNTIME_FILES_SAVED_GRAPH_H_

#include <cstdint>
#include <memory>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {

// On the first node: the oldest version of the format whose readers understand this file.
inline constexpr char kFormatNote[] = "_opforge_format";
// Format 2 adds double attrs, as tensors; the float8 types; and the ops of ABI level 2. A graph
// that has none of those is written in format 1.
inline constexpr int64_t kGraphFormat = 2;
// The optional inputs that the node is given, if its op has any.
inline constexpr char kGivenNote[] = "_opforge_given";
// The node's attrs that had their default values, and so may be dropped for an op that lacks them.
inline constexpr char kDefaultsNote[] = "_opforge_defaults";
// The file name of the plugin that defined the node's op. It is for messages, and tells a standard
// op that gives way from a plugin's op of the same name.
inline constexpr char kLibraryNote[] = "_opforge_library";

// The first of TensorFlow's versions in which a Placeholder can be a scalar. Before it, a shape
// with no dimensions stood for any shape.
inline constexpr int32_t kProducer = 22;

// No library is noted for the ops of `built_in`, which may be null, unless they give way.
GraphFile ExportGraph(const Graph& graph, const host::Library* built_in);
GraphFile::Node ExportNode(const Node& node, const host::Library* built_in);

// Makes a new graph. Nodes keep the file's order, except that each comes after its inputs.
// Function calls are inlined.
Status ImportGraph(GraphFile file, const host::Registry* registry, std::shared_ptr<Graph>* graph);

// Adds nodes that each come after their inputs, of which some may be in the graph already. After a
// failure, those before the one that failed stay.
Status ExtendGraph(GraphFile file, Graph* graph);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_GRAPH_H_
