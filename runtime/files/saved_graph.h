// Converts between a Graph and a GraphFile.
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
// Format 2 adds double attrs, stored as tensors; the float8 types; and the ops of ABI level 2. A
// graph that uses none of these features is written in format 1.
inline constexpr int64_t kGraphFormat = 2;
// The optional inputs that the node is given, if its op has any.
inline constexpr char kGivenNote[] = "_opforge_given";
// The node's attrs that had their default values, and so may be dropped for an op that lacks them.
inline constexpr char kDefaultsNote[] = "_opforge_defaults";
// The file name of the plugin that defined the node's op. It appears in messages, and distinguishes
// a plugin's op from a standard op of the same name (see host::GivesWay).
inline constexpr char kLibraryNote[] = "_opforge_library";

// The first of TensorFlow's versions in which a Placeholder can be a scalar. Before it, a shape
// with no dimensions stood for any shape.
inline constexpr int32_t kProducer = 22;

// Nodes of the ops of `built_in`, which may be null, get no kLibraryNote unless host::GivesWay
// holds for the op.
GraphFile ExportGraph(const Graph& graph, const host::Library* built_in);
GraphFile::Node ExportNode(const Node& node, const host::Library* built_in);

// Makes a new graph. Nodes keep the file's order, except that each comes after its inputs.
// Function calls are inlined.
Status ImportGraph(GraphFile file, const host::Registry* registry, std::shared_ptr<Graph>* graph);

// Adds the file's nodes to `graph`. Each node must come after its inputs, which may be in the graph
// already. After a failure, the nodes that were added before it remain.
Status ExtendGraph(GraphFile file, Graph* graph);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_GRAPH_H_
