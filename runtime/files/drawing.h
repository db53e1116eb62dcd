// A graph in Graphviz's DOT language.

#ifndef OPFORGE_RUNTIME_FILES_DRAWING_H_
#define OPFORGE_RUNTIME_FILES_DRAWING_H_

#include <string>

#include "runtime/graph/graph.h"

namespace opforge::runtime {

// Scopes are nested boxes. A node shows its name, op and device, and has its device's colour. An
// edge shows its tensor's type and shape; a control edge is dashed.
std::string DrawAsDot(const Graph& graph);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_DRAWING_H_
