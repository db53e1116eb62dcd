// Which variables a signature has, and what its nodes do with each.

#ifndef OPFORGE_RUNTIME_FILES_SAVED_MODEL_VARIABLE_USES_H_
#define OPFORGE_RUNTIME_FILES_SAVED_MODEL_VARIABLE_USES_H_

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "framework/host/registry/registry.h"
#include "opforge/base/tensor.h"
#include "runtime/files/saved_model/obstacles.h"
#include "runtime/files/saved_model/subgraph.h"

namespace opforge::runtime {

// One of TensorFlow's ops whose first input is a variable's handle.
struct HandleOp {
  std::string_view name;
  std::string_view replacement;  // This standard op does the same to the variable itself.
  bool writes;
};

// Returns the HandleOp with this name, or null.
const HandleOp* FindHandleOp(std::string_view op);

// Returns whether nodes of this op are variables.
bool IsVariable(std::string_view op);

// Returns whether the importer replaces nodes of this op, which then need not be registered.
inline bool IsVariableOp(std::string_view op) {
  return IsVariable(op) || FindHandleOp(op) != nullptr;
}

struct VariableUse {
  // Returns whether some node would miss what a custom op wrote to its copy of the variable.
  bool has_several_copies() const {
    return borrowing_libraries.size() + (has_standard_use ? 1 : 0) > 1;
  }

  std::string name;  // This is the name of the variable's node.
  bool is_resource = false;
  DataType dtype = DT_INVALID;  // DT_INVALID if OpForge lacks the variable's type.
  PartialTensorShape shape;
  bool is_written = false;
  bool has_standard_use = false;
  std::string borrower;  // The name of a custom op's node that takes the handle, or empty.
  std::set<const host::Library*> borrowing_libraries;  // Each library gets its own copy.
  Tensor value;                                        // The caller fills this in.
};

class VariableUses {
 public:
  // Takes nodes that each come after their inputs.
  VariableUses(const FileNodes& nodes, const host::Snapshot& ops, Obstacles* obstacles);
  VariableUses(const VariableUses&) = delete;
  VariableUses& operator=(const VariableUses&) = delete;

  std::map<std::string, VariableUse, std::less<>>& by_name() { return variables_; }
  const std::map<std::string, VariableUse, std::less<>>& by_name() const { return variables_; }

  // Returns the variable that an input refers to, directly or by handle, or null.
  VariableUse* Find(std::string_view input) const;

 private:
  void AddVariable(const GraphFile::Node& node);
  void NoteInputs(const GraphFile::Node& node, const host::Snapshot& ops, Obstacles* obstacles);

  std::map<std::string, VariableUse, std::less<>> variables_;
  // Maps each variable's node, and each Identity of a handle, to the variable behind each output.
  std::map<std::string, std::vector<VariableUse*>, std::less<>> sources_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAVED_MODEL_VARIABLE_USES_H_
