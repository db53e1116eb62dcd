// Which registered op a file's node means, and what to tell someone if there is none.

#ifndef OPFORGE_RUNTIME_FILES_OP_LOOKUP_H_
#define OPFORGE_RUNTIME_FILES_OP_LOOKUP_H_

#include <memory>
#include <string>
#include <string_view>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Returns the op that the node was saved with, or null. A node that TensorFlow saved has no
// kLibraryNote, and gets whichever op has the name.
std::shared_ptr<const host::Op> OpOf(const GraphFile::Node& node, const host::Snapshot& ops);

// If the op belongs to a part of TensorFlow that no plugin can supply, returns a sentence that says
// so. Otherwise the result is empty.
std::string_view WhyUnsupported(std::string_view op);

// Returns a sentence that says how to get the node's missing op, or why that is impossible.
std::string HowToGetOp(const GraphFile::Node& node, const host::Snapshot& ops);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_OP_LOOKUP_H_
