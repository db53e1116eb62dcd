// GraphReader: from a GraphDef to a GraphFile.

#ifndef OPFORGE_RUNTIME_FILES_PROTOBUF_GRAPH_READER_H_
#define OPFORGE_RUNTIME_FILES_PROTOBUF_GRAPH_READER_H_

#include <string_view>
#include <vector>

#include "opforge/base/status.h"
#include "runtime/files/graph_file.h"
#include "runtime/files/protobuf/graph_def.pb.h"
#include "runtime/files/protobuf/values.h"

namespace opforge::runtime {

// Fills one empty file. Each reader is good for one call.
class GraphReader {
 public:
  explicit GraphReader(GraphFile* file) : file_(*file) {}

  Status ReadBinary(std::string_view bytes);
  Status ReadText(std::string_view text);
  Status Read(const graph_def::WholeGraph& graph);

 private:
  Status AddNode(const graph_def::Node& message, std::vector<GraphFile::Node>* nodes);
  Status AddBinaryFunctions(std::string_view library);
  Status AddTextFunctions(std::string_view text);
  void AddFunction(const graph_def::Function& message);

  GraphFile& file_;
  ValueReader values_;
  size_t num_nodes_ = 0;  // This counts the nodes of a binary file, with those of its functions.
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_PROTOBUF_GRAPH_READER_H_
