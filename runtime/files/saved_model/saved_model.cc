#include "runtime/files/saved_model/saved_model.h"

#include <map>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opforge/base/errors.h"
#include "runtime/files/bridged_nodes.h"
#include "runtime/files/content.h"
#include "runtime/files/node_names.h"
#include "runtime/files/saved_graph.h"
#include "runtime/files/saved_model/checkpoint.h"
#include "runtime/files/saved_model/lower_variables.h"
#include "runtime/files/saved_model/obstacles.h"
#include "runtime/files/saved_model/restore_keys.h"
#include "runtime/files/saved_model/subgraph.h"
#include "runtime/files/saved_model/variable_uses.h"
#include "runtime/files/signature.h"

namespace opforge::runtime {
namespace {

Status ReadModel(const ModelFolder& folder, const GraphCodec& codec, SavedModelFile* model) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (!folder.Has(name)) continue;
    return folder.Read(
        name, [&](std::string_view bytes) { return codec.decode_saved_model(bytes, model); });
  }
  return errors::NotFound("it is a folder with no saved_model.pb, so it is not a SavedModel");
}

Status NoSuchSignature(const SavedModelFile& model, std::string_view name) {
  constexpr size_t kMostShown = 20;
  if (model.signatures.empty()) {
    return errors::NotFound("it has no signature. Pass `signatures` to tf.saved_model.save, ",
                            "or use Keras's `export`");
  }
  std::vector<std::string> names;
  for (const auto& [other, signature] : model.signatures) {
    if (names.size() < kMostShown) names.push_back(Quote(other));
  }
  return errors::NotFound("it has no signature ", Quote(name), ". It has ", StrJoin(names, ", "),
                          model.signatures.size() > kMostShown ? " and others" : "");
}

void AddNotes(const char* note, const std::map<std::string, std::string>& tensors,
              FileNodes* nodes) {
  std::map<std::string_view, std::vector<std::string>> by_node;
  for (const auto& [name, tensor] : tensors)
    by_node[NodeOf(tensor)].push_back(StrCat(OutputOf(tensor), ":", name));
  for (GraphFile::Node& node : *nodes) {
    if (const auto found = by_node.find(node.name); found != by_node.end())
      node.attrs.emplace_back(note, found->second);
  }
}

// Turns one signature into plain nodes.
class SignatureImporter {
 public:
  SignatureImporter(const ModelFolder& folder, const GraphCodec& codec, const SavedModelFile& model,
                    const host::Snapshot& ops)
      : folder_(folder), codec_(codec), model_(model), ops_(ops), obstacles_(&model.graph, &ops) {}

  Status Import(std::string_view name, const SignatureFile& signature, FileNodes* nodes) {
    const std::vector<std::string> roots = RootsOf(signature);
    OPFORGE_RETURN_IF_ERROR(ExtractSubgraph(model_.graph, roots, ops_, nodes));
    for (const GraphFile::Node& node : *nodes) obstacles_.Inspect(node);
    VariableUses uses(*nodes, ops_, &obstacles_);
    FileNodes restore, init;
    OPFORGE_RETURN_IF_ERROR(ExtractSetup(model_.restore_node, &restore));
    OPFORGE_RETURN_IF_ERROR(ExtractSetup(model_.init_node, &init));
    CheckResources(*nodes, restore, init);

    // Everything that is unsupported is known before the large files are read.
    if (!uses.by_name().empty()) OPFORGE_RETURN_IF_ERROR(FindValues(restore, &uses));
    OPFORGE_RETURN_IF_ERROR(obstacles_.ToStatus(name));
    OPFORGE_RETURN_IF_ERROR(ReadCheckpoint(folder_, index_, &values_));
    for (const auto& [variable, value] : destinations_) variable->value = *value;

    LowerVariables(uses, nodes);
    Simplify(roots, ops_, nodes);
    AddNotes(kSignatureInputsNote, signature.inputs, nodes);
    AddNotes(kSignatureOutputsNote, signature.outputs, nodes);
    return OkStatus();
  }

 private:
  std::vector<std::string> RootsOf(const SignatureFile& signature) {
    std::vector<std::string> roots;
    for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
      for (const auto& [name, tensor] : *tensors) {
        if (tensor.empty()) {
          obstacles_.Add("tensor " + Quote(name), "OpForge has no sparse or ragged tensors.");
        } else {
          roots.push_back(tensor);
        }
      }
    }
    return roots;
  }

  Status ExtractSetup(const std::string& root, FileNodes* nodes) const {
    if (root.empty()) return OkStatus();
    OPFORGE_RETURN_IF_ERROR(ExtractSubgraph(model_.graph, {root}, ops_, nodes));
    Simplify({root}, ops_, nodes);
    return OkStatus();
  }

  // A plugin's resource would be empty if TensorFlow fills it while it loads the model.
  void CheckResources(const FileNodes& nodes, const FileNodes& restore, const FileNodes& init) {
    std::unordered_set<std::string_view> set_up;
    for (const FileNodes* setup : {&restore, &init}) {
      for (const GraphFile::Node& node : *setup) set_up.insert(node.name);
    }
    for (const GraphFile::Node& node : nodes) {
      if (IsVariableOp(node.op) || set_up.count(node.name) == 0) continue;
      const auto op = ops_.ops.find(node.op);
      if (op == ops_.ops.end() || !op->second->def().is_stateful) continue;
      obstacles_.Add("resource " + Quote(node.name),
                     "TensorFlow sets it up while it loads the model, and OpForge does not.");
    }
  }

  Status FindValues(const FileNodes& restore, VariableUses* uses) {
    const auto keys = FindRestoreKeys(restore);
    return folder_.Read(kCheckpointIndexName, [&](std::string_view bytes) {
      OPFORGE_RETURN_IF_ERROR(codec_.decode_checkpoint_index(bytes, &index_));
      for (auto& [name, variable] : uses->by_name()) {
        if (const auto key = keys.find(name); key != keys.end()) {
          OPFORGE_RETURN_IF_ERROR(FindValue(key->second, &variable));
        } else {
          obstacles_.Add("variable " + Quote(name),
                         "the checkpoint does not restore it. It may be the path of an asset.");
        }
      }
      return OkStatus();
    });
  }

  Status FindValue(const RestoreKey& key, VariableUse* variable) {
    const std::string what = "variable " + Quote(variable->name);
    const auto found = index_.entries.find(key.key);
    if (found == index_.entries.end()) {
      return errors::DataLoss("it lacks the tensor ", Quote(key.key), " for ", what,
                              ". It may belong to another model");
    }
    const CheckpointIndex::Entry& entry = found->second;
    if (key.is_slice || entry.is_sliced) {
      obstacles_.Add(what, "it is saved in slices, which OpForge does not read.");
    } else if (variable->dtype == DT_INVALID) {
      obstacles_.Add(what, "OpForge does not support its type.");
    } else if (entry.dtype != variable->dtype || !variable->shape.IsCompatibleWith(entry.shape)) {
      return errors::DataLoss("it has ", entry.dtype, entry.shape, " for ", what, ", which is ",
                              variable->dtype, variable->shape, ". It may belong to another model");
    } else {
      destinations_.emplace_back(variable, &values_[found->first]);
    }
    return OkStatus();
  }

  const ModelFolder& folder_;
  const GraphCodec& codec_;
  const SavedModelFile& model_;
  const host::Snapshot& ops_;
  Obstacles obstacles_;
  CheckpointIndex index_;  // It stays empty for a signature with no variable.
  TensorsByKey values_;
  std::vector<std::pair<VariableUse*, const Tensor*>> destinations_;
};

}  // namespace

Status ImportSavedModel(const ModelFolder& folder, std::string_view signature,
                        const GraphCodec& codec, const host::Registry* registry,
                        std::shared_ptr<Graph>* graph) {
  SavedModelFile model;
  OPFORGE_RETURN_IF_ERROR(ReadModel(folder, codec, &model));
  const auto found = model.signatures.find(signature);
  if (found == model.signatures.end()) return NoSuchSignature(model, signature);
  const std::shared_ptr<const host::Snapshot> ops = registry->snapshot();
  UnwrapBridgedNodes(*ops, &model.graph);

  GraphFile file = {{}, model.graph.producer};
  OPFORGE_RETURN_IF_ERROR(
      SignatureImporter(folder, codec, model, *ops).Import(signature, found->second, &file.nodes));
  std::shared_ptr<Graph> made;
  OPFORGE_RETURN_IF_ERROR(ImportGraph(std::move(file), registry, &made));
  for (const auto* tensors : {&found->second.inputs, &found->second.outputs}) {
    for (const auto& [name, tensor] : *tensors) {
      Output output;
      OPFORGE_RETURN_IF_ERROR(
          errors::InContext(made->FindOutput(tensor, &output), "the signature's ", Quote(name)));
    }
  }
  *graph = std::move(made);
  return OkStatus();
}

}  // namespace opforge::runtime
