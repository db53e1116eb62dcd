// Which tensor of the checkpoint belongs to each variable. TensorFlow's C++ loader runs the model's
// restore node to fill the variables, so this reads the pairs from the nodes that it would run.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_RESTORE_KEYS_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_RESTORE_KEYS_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "runtime/files/saved_model/subgraph.h"

namespace opforge::runtime {

struct RestoreKey {
  std::string_view key;
  bool is_slice = false;  // If so, the variable is only a part of that tensor.
};

// Takes the simplified nodes that the restore node needs. The result maps each variable's name to
// its key, and borrows from the nodes.
std::map<std::string, RestoreKey, std::less<>> FindRestoreKeys(const FileNodes& restore);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_RESTORE_KEYS_H_
