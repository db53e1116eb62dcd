// A session's variables to and from stored tensors. A variable is a node with no inputs and one
// output, which is a Ref. Its tensor is stored under the node's name.

#ifndef OPFORGE_RUNTIME_FILES_VARIABLES_H_
#define OPFORGE_RUNTIME_FILES_VARIABLES_H_

#include <vector>

#include "opforge/base/tensor.h"
#include "runtime/files/safetensors.h"
#include "runtime/session/session.h"

namespace opforge::runtime {

// Reads a consistent snapshot of every variable, which no run has half changed. `stored` borrows
// from `values`.
Status ReadVariables(Session* session, std::vector<Tensor>* values, StoredTensors* stored);

// Assigns every variable. If `stored` lacks some variables or does not fit them, the error names
// them and no variable changes.
Status RestoreVariables(const StoredTensors& stored, Session* session);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_VARIABLES_H_
