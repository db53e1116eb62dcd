// The part of a SavedModel's graph that some of its tensors or nodes need, as plain nodes.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_SUBGRAPH_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_SUBGRAPH_H_

#include <string>
#include <vector>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

using FileNodes = std::vector<GraphFile::Node>;

// Copies the nodes that `roots` need, and inlines their calls. Each node comes after its inputs.
// Their devices and TensorFlow's notes are dropped, since those describe the machine that saved
// them.
Status ExtractSubgraph(const GraphFile& file, const std::vector<std::string>& roots,
                       const host::Snapshot& ops, FileNodes* nodes);

// Drops the control inputs that wait for nothing, bypasses the Identity nodes that then have no
// effect, and keeps only what `roots` need. Each of `nodes` must come after its inputs.
void Simplify(const std::vector<std::string>& roots, const host::Snapshot& ops, FileNodes* nodes);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_SUBGRAPH_H_
