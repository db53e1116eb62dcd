// Replaces the function calls of a TensorFlow graph by the nodes of the functions.

#ifndef OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_
#define OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_

#include <cstdint>
#include <vector>

#include "framework/host/registry/registry.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// The limit on the memory of the inlined copies, which is estimated before any is made.
inline constexpr int64_t kMaxInlinedBytes = int64_t{1} << 30;

// Inlines the calls in `nodes`, which may be the nodes of `file`, using the functions of `file`. A
// copied node is named "call/node". The call keeps its name and its outputs, as an Identity, an
// IdentityN or a NoOp that also waits for the function's side effects. The resulting nodes are
// unordered.
Status InlineCalls(const GraphFile& file, const host::Snapshot& ops,
                   std::vector<GraphFile::Node>* nodes);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_INLINE_CALLS_H_
