#include "runtime/files/saved_model/variable_uses.h"

#include <algorithm>
#include <utility>

#include "runtime/files/content.h"
#include "runtime/files/node_names.h"

namespace opforge::runtime {
namespace {

constexpr HandleOp kHandleOps[] = {
    {"ReadVariableOp", "Identity", false},      {"ResourceGather", "GatherV2", false},
    {"ResourceGatherNd", "GatherNd", false},    {"VariableShape", "Shape", false},
    {"DisableCopyOnRead", "Identity", false},   {"AssignVariableOp", "Assign", true},
    {"AssignAddVariableOp", "AssignAdd", true}, {"AssignSubVariableOp", "AssignSub", true},
};

}  // namespace

const HandleOp* FindHandleOp(std::string_view op) {
  const auto* found = std::find_if(std::begin(kHandleOps), std::end(kHandleOps),
                                   [&](const HandleOp& other) { return other.name == op; });
  return found == std::end(kHandleOps) ? nullptr : found;
}

bool IsVariable(std::string_view op) { return op == "VarHandleOp" || op == "VariableV2"; }

VariableUses::VariableUses(const FileNodes& nodes, const host::Snapshot& ops,
                           Obstacles* obstacles) {
  for (const GraphFile::Node& node : nodes) {
    if (IsVariable(node.op)) {
      AddVariable(node);
    } else {
      NoteInputs(node, ops, obstacles);
    }
  }
  for (const auto& [name, variable] : variables_) {
    if (!variable.is_written || variable.borrower.empty()) continue;
    obstacles->Add("variable " + Quote(name),
                   StrCat("the signature changes it, so the custom op of node ",
                          Quote(variable.borrower), " cannot take its handle."));
  }
}

VariableUse* VariableUses::Find(std::string_view input) const {
  const auto found = IsControl(input) ? sources_.end() : sources_.find(NodeOf(input));
  if (found == sources_.end() || OutputOf(input) >= found->second.size()) return nullptr;
  return found->second[OutputOf(input)];
}

void VariableUses::AddVariable(const GraphFile::Node& node) {
  VariableUse& variable = variables_[node.name];
  variable.name = node.name;
  variable.is_resource = node.op == "VarHandleOp";
  const AttrValue dtype = FindAttr(node.attrs, "dtype"), shape = FindAttr(node.attrs, "shape");
  if (!dtype.types().empty()) variable.dtype = dtype.types()[0];
  if (!shape.shapes().empty()) variable.shape = shape.shapes()[0];
  sources_[node.name] = {&variable};
}

void VariableUses::NoteInputs(const GraphFile::Node& node, const host::Snapshot& ops,
                              Obstacles* obstacles) {
  std::vector<VariableUse*> inputs;
  for (const std::string_view input : DataInputs(node)) inputs.push_back(Find(input));
  if (const HandleOp* op = FindHandleOp(node.op)) {
    if (!inputs.empty() && inputs[0] != nullptr && inputs[0]->is_resource) {
      inputs[0]->is_written |= op->writes;
      inputs[0]->has_standard_use = true;
    } else {
      obstacles->Add(StrCat(Quote(node.op), " (node ", Quote(node.name), ")"),
                     "its handle does not come straight from a variable.");
    }
    return;
  }

  const auto op = ops.ops.find(node.op);
  if (op == ops.ops.end()) return;
  const std::vector<host::ArgDef>& arguments = op->second->def().inputs;
  const bool takes_ref =
      std::any_of(arguments.begin(), arguments.end(), [](const auto& arg) { return arg.is_ref; });
  const bool forwards = node.op == "Identity" || node.op == "IdentityN";
  bool has_handle = false;
  for (VariableUse*& variable : inputs) {
    if (variable == nullptr) continue;
    if (variable->is_resource) {
      has_handle = true;
      if (forwards) continue;
      variable->borrower = node.name;
      variable->borrowing_libraries.insert(op->second->definition.library.get());
    } else {
      std::exchange(variable, nullptr)->is_written |= takes_ref;
    }
  }
  if (forwards && has_handle) sources_[node.name] = std::move(inputs);
}

}  // namespace opforge::runtime
