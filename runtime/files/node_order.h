// The order in which a file's nodes can be added to a graph.

#ifndef OPFORGE_RUNTIME_FILES_NODE_ORDER_H_
#define OPFORGE_RUNTIME_FILES_NODE_ORDER_H_

#include <cstddef>
#include <vector>

#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Returns the indices of the file's nodes, each after its inputs and otherwise in the file's order.
// Fails for a duplicate name, an input that names no node, or a cycle.
Status OrderNodes(const GraphFile& file, std::vector<size_t>* order);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_NODE_ORDER_H_
