// The order in which a file's nodes can be added to a graph.

#ifndef OPFORGE_RUNTIME_FILES_NODE_ORDER_H_
#define OPFORGE_RUNTIME_FILES_NODE_ORDER_H_

#include <cstddef>
#include <vector>

#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Gives indices into the file's nodes, each after those of its inputs and otherwise as they come.
// Fails for a name that two nodes have, an input that names none, and a cycle.
Status OrderNodes(const GraphFile& file, std::vector<size_t>* order);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_NODE_ORDER_H_
