// Graph files to and from bytes, and a SavedModel's files from bytes. This folder is all of OpForge
// that needs protobuf. It is installed as a library of its own, which libopforge.so opens on first
// use, so that a process that touches no graph file does not pay for loading protobuf.

#ifndef OPFORGE_RUNTIME_FILES_PROTOBUF_CODEC_H_
#define OPFORGE_RUNTIME_FILES_PROTOBUF_CODEC_H_

#include <string>
#include <string_view>

#include "opforge/base/status.h"
#include "runtime/files/graph_file.h"
#include "runtime/files/saved_model_file.h"

namespace opforge::runtime {

// Decodes untrusted bytes, and detects whether they are binary or text.
Status DecodeGraph(std::string_view bytes, GraphFile* file);

// The same file always gives the same bytes.
Status EncodeGraph(const GraphFile& file, bool as_text, std::string* bytes);

// Decodes untrusted bytes as saved_model.pb or saved_model.pbtxt, and reads the graph that is
// tagged for serving.
Status DecodeSavedModel(std::string_view bytes, SavedModelFile* file);

// Decodes untrusted bytes as variables.index, and verifies their checksums.
Status DecodeCheckpointIndex(std::string_view bytes, CheckpointIndex* index);

// C++ types cross here, so both libraries must be of one release.
struct GraphCodec {
  const char* release;
  decltype(&DecodeGraph) decode;
  decltype(&EncodeGraph) encode;
  decltype(&DecodeSavedModel) decode_saved_model;
  decltype(&DecodeCheckpointIndex) decode_checkpoint_index;
};

// The library's one symbol.
extern "C" const GraphCodec opforge_graph_codec;

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_PROTOBUF_CODEC_H_
