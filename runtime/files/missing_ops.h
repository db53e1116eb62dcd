// What to tell someone whose file needs an op that is not registered.

#ifndef OPFORGE_RUNTIME_FILES_MISSING_OPS_H_
#define OPFORGE_RUNTIME_FILES_MISSING_OPS_H_

#include <string>
#include <string_view>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// If the op belongs to a part of TensorFlow that no plugin can supply, returns a sentence that says
// so. Otherwise the result is empty.
std::string_view WhyUnsupported(std::string_view op);

// Returns a sentence with the likely fix, or with the reason that there is none.
std::string HowToGetOp(const GraphFile::Node& node, const host::Snapshot& ops);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_MISSING_OPS_H_
