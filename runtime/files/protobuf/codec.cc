#include "runtime/files/protobuf/codec.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "runtime/files/content.h"
#include "runtime/files/protobuf/graph_def.pb.h"
#include "runtime/files/protobuf/values.h"

namespace opforge::runtime {
namespace {

namespace protobuf = google::protobuf;

constexpr int kMaxTextNesting = 100;

Status TooLarge(size_t size) {
  return errors::ResourceExhausted("it takes ", size, " bytes, but a graph's file must be under ",
                                   "2 GiB. Keep large tensors in variables");
}

Status AddNode(const graph_def::Node& message, ValueReader* reader, GraphFile* file) {
  if (message.name().empty() || message.op().empty()) {
    return errors::InvalidArgument("its node number ", file->nodes.size() + 1, " has no ",
                                   message.name().empty() ? "name" : "op");
  }
  GraphFile::Node& node = file->nodes.emplace_back();
  node.name = message.name();
  node.op = message.op();
  node.device = message.device();
  node.inputs.assign(message.input().begin(), message.input().end());
  for (const graph_def::Node::Attr& attr : message.attr()) {
    try {
      node.attrs.emplace_back(attr.key(), reader->Read(attr.value()));
    } catch (const Error& error) {
      Status status = errors::InContext(error.status(), "node ", Quote(node.name), ", attr ",
                                        Quote(attr.key()));
      if (!errors::IsUnimplemented(status)) return status;
      if (!StartsWith(attr.key(), "_")) node.unsupported.Update(std::move(status));
    }
  }
  return OkStatus();
}

// One field of the outermost message.
struct Field {
  uint32_t number = 0;
  std::string_view content;
};

// Takes a field off the front of `bytes`, or says how they are faulty. A number has no content.
const char* TakeField(std::string_view* bytes, Field* field) {
  constexpr uint32_t kVarint = 0, kLengthAndBytes = 2;  // A tag's low three bits.
  protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes->data()),
                                        static_cast<int>(bytes->size()));
  const uint32_t tag = stream.ReadTag();
  uint64_t size = 0;
  if (tag < 8 || (tag % 8 != kVarint && tag % 8 != kLengthAndBytes)) return "damaged";
  if (!stream.ReadVarint64(&size)) return "cut short";
  bytes->remove_prefix(stream.CurrentPosition());
  *field = {};
  if (tag % 8 == kVarint) return nullptr;
  if (size > bytes->size()) return "cut short";
  *field = {tag >> 3, bytes->substr(0, size)};
  bytes->remove_prefix(size);
  return nullptr;
}

size_t CountBinaryNodes(std::string_view bytes) {
  size_t count = 0;
  for (Field field; !bytes.empty() && TakeField(&bytes, &field) == nullptr;)
    count += field.number == graph_def::Graph::kNodeFieldNumber ? 1 : 0;
  return count;
}

// Takes one node at a time, so that a large graph is not held twice and damage is met early.
Status DecodeBinary(std::string_view bytes, GraphFile* file) {
  OPFORGE_RETURN_IF_ERROR(CheckNodeCount(CountBinaryNodes(bytes)));
  ValueReader reader;
  graph_def::Node node;
  graph_def::Versions versions;
  for (std::string_view rest = bytes; !rest.empty();) {
    const size_t start = bytes.size() - rest.size();
    const auto damaged = [&](const char* how) {
      return errors::DataLoss(
          file->nodes.empty()
              ? StrCat("it is not a graph, or is ", how, " in its first node")
              : StrCat("it is ", how, " after node ", Quote(file->nodes.back().name)),
          " (at byte ", start, " of ", bytes.size(), ")");
    };
    Field field;
    if (const char* fault = TakeField(&rest, &field)) return damaged(fault);
    const auto size = static_cast<int>(field.content.size());
    if (field.number == graph_def::Graph::kNodeFieldNumber) {
      if (!node.ParseFromArray(field.content.data(), size)) return damaged("damaged");
      OPFORGE_RETURN_IF_ERROR(AddNode(node, &reader, file));
    } else if (field.number == graph_def::Graph::kVersionsFieldNumber) {
      if (!versions.ParseFromArray(field.content.data(), size)) return damaged("damaged");
      file->producer = versions.producer();
    }
  }
  return OkStatus();
}

// Keeps the first complaint. An unknown field counts as one, except in a part that is ignored.
class TextErrors : public protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    if (!first.ok()) return;
    first = errors::InvalidArgument("it is not a graph in protobuf's text format: line ", line + 1,
                                    ", column ", column + 1, ": ", message.substr(0, 300));
  }
  void AddWarning(int line, int column, const std::string& message) override {
    if (message.find(graph_def::Ignored::descriptor()->full_name()) == std::string::npos)
      AddError(line, column, message);
  }

  Status first;
};

// Counts what opens outside all other messages, under the name `node`.
size_t CountTextNodes(std::string_view text) {
  protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  TextErrors ignored;
  protobuf::io::Tokenizer tokens(&stream, &ignored);
  tokens.set_comment_style(protobuf::io::Tokenizer::SH_COMMENT_STYLE);
  size_t count = 0;
  bool is_node = false;
  for (int depth = 0; tokens.Next();) {
    const std::string_view token = tokens.current().text;
    if (token == "{" || token == "<") {
      if (depth++ == 0 && is_node) ++count;
    } else if (token == "}" || token == ">") {
      --depth;
    } else if (depth == 0 && tokens.current().type == protobuf::io::Tokenizer::TYPE_IDENTIFIER) {
      is_node = token == "node";
    }
  }
  return count;
}

Status DecodeText(std::string_view text, GraphFile* file) {
  if (StartsWith(text, "\xef\xbb\xbf")) text.remove_prefix(3);
  // A node takes at least its two brackets, so a shorter text needs no counting.
  if (text.size() > 2 * GraphFile::kMaxNodes)
    OPFORGE_RETURN_IF_ERROR(CheckNodeCount(CountTextNodes(text)));
  protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  TextErrors complaints;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxTextNesting);
  graph_def::Graph graph;
  if (!parser.Parse(&stream, &graph)) complaints.AddError(0, 0, "it cannot be parsed");
  OPFORGE_RETURN_IF_ERROR(complaints.first);

  ValueReader reader;
  for (const graph_def::Node& node : graph.node())
    OPFORGE_RETURN_IF_ERROR(AddNode(node, &reader, file));
  if (graph.has_versions()) file->producer = graph.versions().producer();
  return OkStatus();
}

// A binary graph has a control character, the tag of `op`, right after its first node's name.
bool IsText(std::string_view bytes) {
  return std::none_of(bytes.begin(), bytes.end(),
                      [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); });
}

}  // namespace

Status DecodeGraph(std::string_view bytes, GraphFile* file) {
  *file = {};
  if (const std::string_view content = RecognizeContent(bytes); !content.empty())
    return errors::InvalidArgument("it is not a graph: it is ", content);
  if (bytes.size() > GraphFile::kMaxBytes) return TooLarge(bytes.size());
  OPFORGE_RETURN_IF_ERROR(IsText(bytes) ? DecodeText(bytes, file) : DecodeBinary(bytes, file));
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

  if (const size_t size = graph.ByteSizeLong(); size > GraphFile::kMaxBytes) return TooLarge(size);
  const bool written =
      as_text ? protobuf::TextFormat::PrintToString(graph, bytes) : graph.SerializeToString(bytes);
  if (bytes->size() > GraphFile::kMaxBytes) return TooLarge(bytes->size());
  return written ? OkStatus() : errors::Internal("protobuf could not write it");
}

const GraphCodec opforge_graph_codec = {OPFORGE_VERSION, &DecodeGraph, &EncodeGraph};

}  // namespace opforge::runtime
