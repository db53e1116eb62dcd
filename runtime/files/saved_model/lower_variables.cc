#include "runtime/files/saved_model/lower_variables.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "runtime/files/elements.h"
#include "runtime/files/lent_variables.h"
#include "runtime/files/node_names.h"

namespace opforge::runtime {
namespace {

using FileNode = GraphFile::Node;

FileNode Constant(const std::string& name, const Tensor& value) {
  return {name, "Const", "", {}, {{"dtype", value.dtype()}, {"value", value}}, {}};
}

class Lowering {
 public:
  Lowering(const VariableUses& uses, const FileNodes& nodes) : uses_(uses), names_(nodes) {}

  void Add(FileNode node) {
    if (IsVariable(node.op)) return AddVariable(uses_.by_name().at(node.name));
    const auto is_needless = [&](const std::string& input) {
      return IsControl(input) && constant_reads_.count(NodeOf(input)) != 0;
    };
    node.inputs.erase(std::remove_if(node.inputs.begin(), node.inputs.end(), is_needless),
                      node.inputs.end());
    std::stable_partition(node.inputs.begin(), node.inputs.end(), std::not_fn(IsControl));
    if (const HandleOp* op = FindHandleOp(node.op)) {
      ReplaceOp(*op, &node);
    } else {
      RedirectInputs(&node);
    }
    out_.push_back(std::move(node));
  }

  FileNodes Finish() { return std::move(out_); }

 private:
  struct Companions {
    std::string handle;
    std::string restore;  // This is empty for a constant.
  };

  void AddVariable(const VariableUse& variable) {
    const std::string& name = variable.name;
    Companions& companions = companions_[&variable];
    if (variable.is_resource) {
      Tensor handle(DT_RESOURCE, {});
      handle.scalar<ResourceHandle>()().name = name;
      const bool is_only_lent = !variable.has_standard_use && !variable.borrower.empty();
      companions.handle = is_only_lent ? name : names_.Take(name + "/handle");
      out_.push_back(Constant(companions.handle, AsHostMade(handle)));
      if (is_only_lent) return;
    }
    if (!variable.is_written) return out_.push_back(Constant(name, variable.value));

    const std::string saved = names_.Take(name + "/saved");
    companions.restore = names_.Take(name + "/restore");
    out_.push_back(Constant(saved, variable.value));
    out_.push_back(
        {name, "VariableV2", "", {}, {{"dtype", variable.dtype}, {"shape", variable.shape}}, {}});
    out_.push_back({companions.restore,
                    "Assign",
                    "",
                    {name, saved},
                    {{"validate_shape", false}, {"_keeps_value", true}},
                    {}});
  }

  void ReplaceOp(const HandleOp& op, FileNode* node) {
    const VariableUse& variable = *uses_.Find(node->inputs[0]);
    const std::string source(NodeOf(std::exchange(node->inputs[0], variable.name)));
    if (source != variable.name) node->inputs.push_back("^" + source);
    WaitForValue(variable, node);
    // TensorFlow makes a function wait for each of its reads, lest a later write overtake one.
    if (!IsControl(node->inputs.back())) constant_reads_.insert(node->name);

    const AttrList attrs = std::exchange(node->attrs, {});
    const auto keep = [&](const char* name) {
      const AttrValue value = FindAttr(attrs, name);
      if (value.kind() != 0) node->attrs.emplace_back(name, value);
      return value;
    };
    node->op = op.replacement;
    if (node->op == "Shape") keep("out_type");
    if (node->op == "Assign" && keep("validate_shape").kind() == 0)
      node->attrs.emplace_back("validate_shape", false);
    if (node->op == "GatherV2") {
      const AttrValue batch_dims = keep("batch_dims");
      Tensor axis(DT_INT64, {});
      if (!batch_dims.ints().empty()) axis.scalar<int64_t>()() = batch_dims.ints()[0];
      out_.push_back(Constant(names_.Take(node->name + "/axis"), axis));
      node->inputs.insert(std::find_if(node->inputs.begin(), node->inputs.end(), IsControl),
                          out_.back().name);
    }
  }

  void RedirectInputs(FileNode* node) {
    const bool forwards = node->op == "Identity" || node->op == "IdentityN";
    std::map<std::string_view, const VariableUse*> used;
    for (std::string& input : node->inputs) {
      const VariableUse* variable = uses_.Find(input);
      if (variable == nullptr) continue;
      used.emplace(variable->name, variable);
      if (variable->is_resource && NodeOf(input) == variable->name)
        input = companions_.at(variable).handle;
    }
    std::vector<std::string> read_only;
    for (const auto& [name, variable] : used) {
      if (!variable->is_resource) {
        WaitForValue(*variable, node);
      } else if (!forwards) {
        node->attrs.emplace_back(StrCat(kLentVariableNote, name), variable->value);
        node->device = "CPU:0";  // The kernel finds the value in the CPU's memory.
        if (variable->has_several_copies()) read_only.emplace_back(name);
      }
    }
    if (!read_only.empty()) node->attrs.emplace_back(kReadOnlyVariablesNote, read_only);
  }

  void WaitForValue(const VariableUse& variable, FileNode* node) const {
    if (variable.is_written) node->inputs.push_back("^" + companions_.at(&variable).restore);
  }

  const VariableUses& uses_;
  FreshNames names_;
  FileNodes out_;
  std::map<const VariableUse*, Companions> companions_;
  std::set<std::string, std::less<>> constant_reads_;
};

}  // namespace

void LowerVariables(const VariableUses& uses, FileNodes* nodes) {
  Lowering lowering(uses, *nodes);
  for (FileNode& node : *nodes) lowering.Add(std::move(node));
  *nodes = lowering.Finish();
}

}  // namespace opforge::runtime
