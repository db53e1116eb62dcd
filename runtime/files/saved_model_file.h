// What the files of a TensorFlow SavedModel say. Like GraphFile, these types keep protobuf out of
// the code that uses them.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_FILE_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_FILE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "opforge/base/data_type.h"
#include "opforge/base/tensor_shape.h"
#include "runtime/files/graph_file.h"

namespace opforge::runtime {

// One way to call a model. Each name leads to a tensor of the graph, as in "node:0". A sparse or
// ragged tensor has an empty string in its place.
struct SignatureFile {
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
};

// The part of saved_model.pb that is tagged for serving.
struct SavedModelFile {
  GraphFile graph;
  std::map<std::string, SignatureFile, std::less<>> signatures;
  std::string restore_node;  // TensorFlow runs this to fill the variables. It may be empty.
  std::string init_node;     // TensorFlow runs this next, to set up tables. It may be empty.
};

// The file variables.index, which says where each tensor lies in the data files beside it.
struct CheckpointIndex {
  static constexpr size_t kMaxEntries = size_t{1} << 20;
  static constexpr size_t kMaxKeyBytes = size_t{1} << 26;  // This bounds all the keys together.

  struct Entry {
    DataType dtype = DT_INVALID;  // DT_INVALID if OpForge lacks the stored type.
    TensorShape shape;
    bool is_sliced = false;  // If so, other entries hold the elements.
    int32_t shard = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint32_t checksum = 0;  // This is a MaskedCrc32c.
  };

  int32_t num_shards = 0;
  std::map<std::string, Entry, std::less<>> entries;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_FILE_H_
