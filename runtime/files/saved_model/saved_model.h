// From a TensorFlow SavedModel to a Graph that runs one of its signatures.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_SAVED_MODEL_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_SAVED_MODEL_H_

#include <memory>
#include <string_view>

#include "framework/host/registry/registry.h"
#include "runtime/files/protobuf/codec.h"
#include "runtime/files/saved_model/model_folder.h"
#include "runtime/graph/graph.h"

namespace opforge::runtime {

inline constexpr std::string_view kDefaultSignature = "serving_default";

// Makes a new graph, which holds the values of the variables and the notes of signature.h. The
// signature's tensors keep the names that they have in TensorFlow.
Status ImportSavedModel(const ModelFolder& folder, std::string_view signature,
                        const GraphCodec& codec, const host::Registry* registry,
                        std::shared_ptr<Graph>* graph);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_SAVED_MODEL_H_
