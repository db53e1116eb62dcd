#include "runtime/files/protobuf/codec.h"

#include <google/protobuf/text_format.h>

#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/protobuf/graph_def.pb.h"
#include "runtime/files/protobuf/graph_reader.h"
#include "runtime/files/protobuf/values.h"
#include "runtime/files/protobuf/wire.h"

namespace opforge::runtime {

Status DecodeGraph(std::string_view bytes, GraphFile* file) {
  *file = {};
  if (const std::string_view content = RecognizeContent(bytes); !content.empty())
    return errors::InvalidArgument("it is not a graph: it is ", content);
  OPFORGE_RETURN_IF_ERROR(CheckFileSize(bytes.size()));
  GraphReader reader(file);
  OPFORGE_RETURN_IF_ERROR(IsText(bytes) ? reader.ReadText(bytes) : reader.ReadBinary(bytes));
  if (file->nodes.empty() && !file->producer.has_value())
    return errors::InvalidArgument("it is not a graph: it has neither nodes nor a version");
  return OkStatus();
}

Status EncodeGraph(const GraphFile& file, bool as_text, std::string* bytes) {
  graph_def::Graph graph;
  for (const GraphFile::Node& node : file.nodes) {
    graph_def::Node* message = graph.add_node();
    message->set_name(node.name);
    message->set_op(node.op);
    message->set_device(node.device);
    for (const std::string& input : node.inputs) message->add_input(input);
    for (const auto& [name, value] : node.attrs) {
      graph_def::Node::Attr* attr = message->add_attr();
      attr->set_key(name);
      WriteValue(value, attr->mutable_value());
    }
  }
  if (file.producer.has_value()) graph.mutable_versions()->set_producer(*file.producer);

  OPFORGE_RETURN_IF_ERROR(CheckFileSize(graph.ByteSizeLong()));
  const bool written = as_text ? google::protobuf::TextFormat::PrintToString(graph, bytes)
                               : graph.SerializeToString(bytes);
  OPFORGE_RETURN_IF_ERROR(CheckFileSize(bytes->size()));
  return written ? OkStatus() : errors::Internal("protobuf could not write it");
}

const GraphCodec opforge_graph_codec = {OPFORGE_VERSION, &DecodeGraph, &EncodeGraph,
                                        &DecodeSavedModel, &DecodeCheckpointIndex};

}  // namespace opforge::runtime
