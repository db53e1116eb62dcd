// The nodes that opforge.tensorflow adds to TensorFlow's graphs. bridges/tensorflow/definition.cc
// translates an op into TensorFlow's terms, and this file reverses the translation.

#ifndef OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_
#define OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_

#include <string_view>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

inline constexpr std::string_view kBridgeNamespace = "OpForge>";

// Turns each such node of the file and of its functions into a node of the plugin's own op, if that
// op is loaded.
void UnwrapBridgedNodes(const host::Snapshot& ops, GraphFile* file);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_
