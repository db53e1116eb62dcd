// The nodes that opforge.tensorflow adds to TensorFlow's graphs. bridges/tensorflow/definition.cc
// says how it writes an op in TensorFlow's terms, and this reads them back.

#ifndef OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_
#define OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Turns each such node of the file and of its functions into a node of the plugin's own op. If that
// op is not loaded, only the op's name changes.
void UnwrapBridgedNodes(const host::Snapshot& ops, GraphFile* file);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_BRIDGED_NODES_H_
