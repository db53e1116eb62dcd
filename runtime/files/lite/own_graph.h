// The static library's reader of graphs. Protobuf would double the size of a small program, so this
// reads the one form that needs little code: the binary files that OpForge itself writes.

#ifndef OPFORGE_RUNTIME_FILES_LITE_OWN_GRAPH_H_
#define OPFORGE_RUNTIME_FILES_LITE_OWN_GRAPH_H_

#include <string_view>

#include "opforge/base/status.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// Takes any bytes. If EncodeGraph wrote them in binary, the result is that of DecodeGraph. Other
// graphs may be refused, with the advice to convert them.
Status DecodeOwnGraph(std::string_view bytes, GraphFile* file);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_LITE_OWN_GRAPH_H_
