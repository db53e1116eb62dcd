// Nodes cross the wire as a graph file, in a tensor of bytes.

#ifndef OPFORGE_DISTRIBUTED_GRAPH_BYTES_H_
#define OPFORGE_DISTRIBUTED_GRAPH_BYTES_H_

#include "opforge/base/status.h"
#include "opforge/base/tensor.h"
#include "runtime/files/graph_file.h"
#include "runtime/files/protobuf/codec.h"

namespace opforge::distributed {

// Must come before the others.
void UseCodec(const runtime::GraphCodec* codec);

Status PackGraph(const runtime::GraphFile& file, Tensor* bytes);
Status UnpackGraph(const Tensor& bytes, runtime::GraphFile* file);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_GRAPH_BYTES_H_
