// Replaces the function calls of a TensorFlow graph by the nodes of the functions.

#ifndef OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_
#define OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_

#include <cstdint>
#include <vector>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// The copies may take this much memory, by an estimate that is made before any of them.
inline constexpr int64_t kMaxInlinedBytes = int64_t{1} << 30;

// The functions are those of `file`, and `nodes` may be its own. A copy is named "call/node". The
// call keeps its name and its outputs, as an Identity, an IdentityN or a NoOp that also waits for
// the function's side effects. The nodes come out in no useful order.
Status InlineCalls(const GraphFile& file, const host::Snapshot& ops,
                   std::vector<GraphFile::Node>* nodes);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_
