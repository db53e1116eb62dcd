// Reads saved_model.pb, or its text form.

#include <algorithm>
#include <string>
#include <utility>

#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/protobuf/codec.h"
#include "runtime/files/protobuf/graph_reader.h"
#include "runtime/files/protobuf/saved_model.pb.h"
#include "runtime/files/protobuf/wire.h"

namespace opforge::runtime {
namespace {

using saved_model::MetaGraph;

constexpr std::string_view kInitSignature = "__saved_model_init_op";

// A model may hold several graphs. One that has only the tag "serve" suits best, then one that has
// others too, such as "gpu". One without that tag is for training, and is taken only if it is
// alone.
class Choice {
 public:
  // Returns whether this graph suits better than all before it.
  bool Offer(const MetaGraph::Info& info) {
    const auto& tags = info.tags();
    const bool serves = std::find(tags.begin(), tags.end(), "serve") != tags.end();
    const int rank = !serves ? 0 : tags.size() == 1 ? 2 : 1;
    ++count_;
    return rank > std::exchange(rank_, std::max(rank, rank_));
  }

  Status Check() const {
    if (count_ == 0) return errors::InvalidArgument("it is not a SavedModel: it holds no graph");
    if (rank_ > 0 || count_ == 1) return OkStatus();
    return errors::NotFound("none of its ", count_, " graphs has the tag 'serve'");
  }

 private:
  int64_t count_ = 0;
  int rank_ = -1;
};

void ReadAllButGraph(const MetaGraph& message, SavedModelFile* file) {
  file->restore_node = message.saver_def().restore_op_name();
  for (const MetaGraph::NamedCollection& collection : message.collection_def()) {
    if (collection.key() != "saved_model_main_op" && collection.key() != "legacy_init_op") continue;
    for (const std::string& node : collection.value().node_list().value()) file->init_node = node;
  }
  for (const MetaGraph::NamedSignature& named : message.signature_def()) {
    if (named.key() == kInitSignature) {
      for (const auto& output : named.value().outputs()) file->init_node = output.value().name();
      continue;
    }
    SignatureFile& signature = file->signatures[named.key()];
    for (const auto& input : named.value().inputs())
      signature.inputs[input.key()] = input.value().name();
    for (const auto& output : named.value().outputs())
      signature.outputs[output.key()] = output.value().name();
  }
}

Status DecodeText(std::string_view text, SavedModelFile* file) {
  OPFORGE_RETURN_IF_ERROR(
      CheckTextNodeCount(text, {"meta_graphs", "node", "function", "node_def"}, /*depth=*/4));
  saved_model::SavedModel model;
  OPFORGE_RETURN_IF_ERROR(ParseText(text, "a SavedModel", UnknownFields::kSkip, &model));
  Choice choice;
  const MetaGraph* chosen = &MetaGraph::default_instance();
  for (const MetaGraph& graph : model.meta_graphs()) {
    if (choice.Offer(graph.meta_info_def())) chosen = &graph;
  }
  OPFORGE_RETURN_IF_ERROR(choice.Check());
  ReadAllButGraph(*chosen, file);
  return GraphReader(&file->graph).Read(chosen->graph_def());
}

// A MetaGraph whose graph is not yet parsed.
struct Outline {
  MetaGraph rest;
  std::string_view graph;
};

// Returns whether the bytes are sound. The graph and TensorFlow's graph of Python objects are most
// of them, and neither is parsed here.
bool ReadOutline(std::string_view bytes, Outline* outline) {
  MetaGraph& rest = outline->rest;
  for (Field field; !bytes.empty();) {
    if (TakeField(&bytes, &field) != nullptr) return false;
    google::protobuf::Message* part = nullptr;
    if (field.number == MetaGraph::kGraphDefFieldNumber) outline->graph = field.content;
    if (field.number == MetaGraph::kMetaInfoDefFieldNumber) part = rest.mutable_meta_info_def();
    if (field.number == MetaGraph::kSaverDefFieldNumber) part = rest.mutable_saver_def();
    if (field.number == MetaGraph::kCollectionDefFieldNumber) part = rest.add_collection_def();
    if (field.number == MetaGraph::kSignatureDefFieldNumber) part = rest.add_signature_def();
    if (part != nullptr && !field.ParseInto(part)) return false;
  }
  return true;
}

Status DecodeBinary(std::string_view bytes, SavedModelFile* file) {
  Choice choice;
  Outline chosen;
  for (Field field; !bytes.empty();) {
    if (const char* fault = TakeField(&bytes, &field))
      return errors::DataLoss("it is not a SavedModel, or is ", fault);
    if (field.number != saved_model::SavedModel::kMetaGraphsFieldNumber) continue;
    Outline outline;
    if (!ReadOutline(field.content, &outline))
      return errors::DataLoss("it is not a SavedModel, or is damaged");
    if (choice.Offer(outline.rest.meta_info_def())) chosen = std::move(outline);
  }
  OPFORGE_RETURN_IF_ERROR(choice.Check());
  ReadAllButGraph(chosen.rest, file);
  return GraphReader(&file->graph).ReadBinary(chosen.graph);
}

}  // namespace

Status DecodeSavedModel(std::string_view bytes, SavedModelFile* file) {
  *file = {};
  // A binary SavedModel starts with its version number, which RecognizeContent would report.
  const bool has_version = !bytes.empty() && bytes[0] == '\x08';
  if (const std::string_view content = RecognizeContent(bytes); !has_version && !content.empty())
    return errors::InvalidArgument("it is not a SavedModel: it is ", content);
  OPFORGE_RETURN_IF_ERROR(CheckFileSize(bytes.size()));
  OPFORGE_RETURN_IF_ERROR(IsText(bytes) ? DecodeText(bytes, file) : DecodeBinary(bytes, file));
  return file->graph.unreadable_functions;
}

}  // namespace opforge::runtime
