#include "runtime/files/variables.h"

#include <algorithm>
#include <string>
#include <utility>

#include "framework/host/spec/suggest.h"
#include "framework/host/tensors.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "runtime/files/elements.h"
#include "runtime/files/graph_file.h"
#include "runtime/files/lent_variables.h"

namespace opforge::runtime {
namespace {

std::vector<Output> VariablesOf(const Graph& graph) {
  std::vector<Output> variables;
  for (int64_t id = 0, count = graph.num_nodes(); id < count; ++id) {
    if (const Node* node = graph.node(id); node->is_variable()) variables.push_back({node, 0});
  }
  return variables;
}

// A plugin keeps its copy of a lent variable to itself, so a file would miss the plugin's changes.
Status CheckNoneIsLent(const Graph& graph) {
  for (int64_t id = 0, count = graph.num_nodes(); id < count; ++id) {
    const Node& node = *graph.node(id);
    const AttrValue read_only = FindAttr(node.op->notes(), kReadOnlyVariablesNote);
    for (const auto& [note, value] : node.op->notes()) {
      if (!StartsWith(note, kLentVariableNote)) continue;
      const std::string name = note.substr(std::size(kLentVariableNote) - 1);
      const auto is_it = [&](OF_String other) { return detail::View(other) == name; };
      if (std::any_of(read_only.strings().begin(), read_only.strings().end(), is_it)) continue;
      return errors::Unimplemented(
          "the custom op of node '", node.name(), "' may have changed the SavedModel's variable '",
          name, "', which only its plugin can read. Fetch the other variables, and save their ",
          "values as arrays");
    }
  }
  return OkStatus();
}

bool Fits(Output variable, const StoredTensors& stored) {
  const auto found = stored.find(variable.node->name());
  return found != stored.end() && found->second.dtype == variable.dtype() &&
         variable.shape().IsCompatibleWith(found->second.shape);
}

std::string Misfit(Output variable, const StoredTensors& stored) {
  const std::string& name = variable.node->name();
  const auto found = stored.find(name);
  if (found == stored.end()) {
    std::vector<std::string_view> names;
    for (const auto& [other, tensor] : stored) names.push_back(other);
    return StrCat("variable '", name, "' is not in the file.", host::Suggest(name, names));
  }
  const StoredTensor& tensor = found->second;
  return StrCat(
      "variable '", name, "' is ", variable.dtype(), variable.shape(), ", but the file has ",
      tensor.dtype == DT_INVALID ? "a type that OpForge lacks" : StrCat(tensor.dtype, tensor.shape),
      ".");
}

Status CheckAllFit(const std::vector<Output>& variables, const StoredTensors& stored) {
  constexpr int kMostShown = 10;
  int misfits = 0;
  std::string lines;
  for (const Output variable : variables) {
    if (!Fits(variable, stored) && ++misfits <= kMostShown)
      StrAppend(&lines, "\n  ", Misfit(variable, stored));
  }
  if (misfits == 0) return OkStatus();
  if (misfits > kMostShown) StrAppend(&lines, "\n  ... and ", misfits - kMostShown, " more.");
  return errors::InvalidArgument("it does not fit the graph, so no variable has changed:", lines);
}

}  // namespace

Status ReadVariables(Session* session, std::vector<Tensor>* values, StoredTensors* stored) {
  OPFORGE_RETURN_IF_ERROR(CheckNoneIsLent(session->graph()));
  const std::vector<Output> variables = VariablesOf(session->graph());
  values->assign(variables.size(), Tensor());
  if (variables.empty()) return OkStatus();
  Plan* plan = nullptr;
  OPFORGE_RETURN_IF_ERROR(session->Prepare({{}, variables, {}}, &plan));
  OPFORGE_RETURN_IF_ERROR(plan->Run(nullptr, &values->front().abi(), {}));
  for (size_t i = 0; i < variables.size(); ++i) {
    const Tensor& value = (*values)[i];
    (*stored)[variables[i].node->name()] = {value.dtype(), value.shape(), value.tensor_data()};
  }
  return OkStatus();
}

Status RestoreVariables(const StoredTensors& stored, Session* session) {
  const std::vector<Output> variables = VariablesOf(session->graph());
  OPFORGE_RETURN_IF_ERROR(CheckAllFit(variables, stored));
  std::vector<Assignment> assignments;
  for (const Output variable : variables) {
    const StoredTensor& tensor = stored.at(variable.node->name());
    Tensor value;
    OPFORGE_RETURN_IF_ERROR(host::AllocateTensor(tensor.dtype, tensor.shape.abi(), &value.abi()));
    CopyElements(tensor.elements, &value);
    assignments.push_back({variable.node, std::move(value)});
  }
  return session->Assign(std::move(assignments));
}

}  // namespace opforge::runtime
