// The data files of a SavedModel's checkpoint.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_CHECKPOINT_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_CHECKPOINT_H_

#include <functional>
#include <map>
#include <string>

#include "opforge/base/tensor.h"
#include "runtime/files/saved_model/model_folder.h"
#include "runtime/files/saved_model_file.h"

namespace opforge::runtime {

inline constexpr char kCheckpointIndexName[] = "variables/variables.index";

using TensorsByKey = std::map<std::string, Tensor, std::less<>>;

// Fills each of `wanted` with a tensor in the host's memory. Their entries must be in the index,
// unsliced and of a type that OpForge has. The checksums of the other tensors are verified too.
Status ReadCheckpoint(const ModelFolder& folder, const CheckpointIndex& index,
                      TensorsByKey* wanted);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_CHECKPOINT_H_
