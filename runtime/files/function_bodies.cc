#include "runtime/files/function_bodies.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <string>

#include "framework/host/bound_op.h"
#include "opforge/base/errors.h"
#include "runtime/files/content.h"
#include "runtime/files/node_names.h"

namespace opforge::runtime {
namespace {

Status TooDeep() {
  return errors::ResourceExhausted("its function calls nest over ", FunctionBodies::kMaxDepth,
                                   " deep");
}

int64_t NumTensors(const host::ArgDef& argument, const host::OpDef& def, const AttrList& attrs) {
  if (!argument.is_list()) return 1;
  const host::AttrDef& attr = def.attrs[std::max(argument.length_attr, argument.type_list_attr)];
  AttrValue value = FindAttr(attrs, attr.name);
  if (value.kind() == 0) value = attr.default_value;
  const int64_t count = argument.length_attr < 0 ? value.size()
                        : value.ints().empty()   ? 0
                                                 : value.ints()[0];
  return std::clamp<int64_t>(count, 0, host::BoundOp::kMaxTensors);
}

// The bridge to TensorFlow writes an argument's name in lower case, with underscores after it if
// that is taken.
bool IsBridgedName(std::string_view written, std::string_view own) {
  return absl::StartsWithIgnoreCase(ToAbsl(written), ToAbsl(own)) &&
         written.find_first_not_of('_', own.size()) == written.npos;
}

// Returns the index of the first tensor of an output argument, or -1 if the op has no such
// argument.
int64_t FirstOutput(std::string_view name, const host::OpDef& def, const AttrList& attrs) {
  int64_t index = 0, bridged = -1;
  for (const host::ArgDef& argument : def.outputs) {
    if (argument.name == name) return index;
    if (IsBridgedName(name, argument.name)) bridged = index;
    index += NumTensors(argument, def, attrs);
  }
  return def.outputs.size() == 1 ? 0 : bridged;
}

// The elements of a tensor are not counted, as all copies of its node share them.
size_t BytesOf(const GraphFile::Node& node) {
  size_t bytes = sizeof(node) + node.op.size() + node.unsupported.message().size();
  for (const std::string& function : node.functions) bytes += sizeof(function) + function.size();
  for (const auto& [name, value] : node.attrs) {
    const size_t each = value.shapes().empty() ? sizeof(OF_String) : sizeof(OF_Shape);
    bytes += sizeof(name) + name.size() + sizeof(value) + value.size() * each;
    for (const OF_String text : value.strings()) bytes += text.size;
  }
  return bytes;
}

FunctionBody::Cost CostOf(const FunctionBody& body) {
  FunctionBody::Cost cost;
  cost.nodes = 1;  // This node waits for the effects.
  cost.names = static_cast<double>(1 + body.results.size() + body.effects.size());
  for (size_t i = 0; i < body.callees.size(); ++i) {
    const GraphFile::Node& node = body.function->nodes[i];
    const FunctionBody::Cost inner =
        body.callees[i] == nullptr ? FunctionBody::Cost{0} : body.callees[i]->cost;
    cost.depth = std::max(cost.depth, inner.depth + 1);
    cost.nodes += 1 + inner.nodes;
    // A copy also has a device, and may wait for the control inputs of its call.
    cost.names += static_cast<double>(3 + node.inputs.size()) + inner.names;
    cost.longest_name = std::max(
        {cost.longest_name, 1 + node.name.size() + inner.longest_name, node.device.size()});
    cost.other_bytes += static_cast<double>(BytesOf(node)) + inner.other_bytes;
  }
  return cost;
}

}  // namespace

std::string_view CalleeOf(const GraphFile::Node& node, const GraphFile& file,
                          const host::Snapshot& ops) {
  const bool is_partitioned = node.op == "PartitionedCall" || node.op == "StatefulPartitionedCall";
  if (is_partitioned && node.functions.size() == 1) return node.functions[0];
  if (file.functions.count(node.op) != 0 && ops.ops.count(node.op) == 0) return node.op;
  return {};
}

Status FunctionBodies::FindCallee(const GraphFile::Node& node, const FunctionBody** body) {
  *body = nullptr;
  const std::string_view name = CalleeOf(node, file_, ops_);
  if (name.empty()) return OkStatus();
  const auto found = file_.functions.find(name);
  if (found == file_.functions.end()) {
    OPFORGE_RETURN_IF_ERROR(file_.unreadable_functions);
    return errors::NotFound("node ", Quote(node.name), " calls the function ", Quote(name),
                            ", which the file lacks");
  }
  const auto& [key, function] = *found;
  if (const size_t given = DataInputs(node).size(); given != function.arguments.size()) {
    return errors::InvalidArgument("node ", Quote(node.name), " gives ", given,
                                   " tensors to the function ", Quote(name), ", which takes ",
                                   function.arguments.size());
  }
  if (std::find(open_.begin(), open_.end(), name) != open_.end())
    return errors::Unimplemented("the function ", Quote(name), " calls itself");
  const auto [entry, is_new] = bodies_.try_emplace(key);
  *body = &entry->second;
  if (!is_new) return OkStatus();
  if (open_.size() == kMaxDepth) return TooDeep();
  entry->second.function = &function;
  open_.push_back(key);
  OPFORGE_RETURN_IF_ERROR(Prepare(&entry->second));
  open_.pop_back();
  return entry->second.cost.depth > kMaxDepth ? TooDeep() : OkStatus();
}

Status FunctionBodies::Prepare(FunctionBody* body) {
  const GraphFile::Function& function = *body->function;
  const auto blame = [name = open_.back()](const Status& status) {
    return status.ok() ? status : errors::InContext(status, "function ", Quote(name));
  };
  OPFORGE_RETURN_IF_ERROR(blame(function.unreadable));
  Sources sources;
  const auto add_source = [&](const std::string& name) {
    if (sources.emplace(name, sources.size()).second) return OkStatus();
    return blame(errors::InvalidArgument("it uses the name ", Quote(name), " twice"));
  };
  for (const std::string& name : function.arguments) OPFORGE_RETURN_IF_ERROR(add_source(name));
  for (const GraphFile::Node& node : function.nodes) {
    OPFORGE_RETURN_IF_ERROR(add_source(node.name));
    if (const Status status = CheckAttrCount(node); !status.ok())
      return blame(errors::InContext(status, "node ", Quote(node.name)));
    OPFORGE_RETURN_IF_ERROR(FindCallee(node, &body->callees.emplace_back()));
  }

  const auto resolve = [&](std::string_view input, std::vector<FunctionBody::Edge>* edges) {
    return blame(Resolve(input, *body, sources, &edges->emplace_back()));
  };
  for (const GraphFile::Node& node : function.nodes) {
    std::vector<FunctionBody::Edge>& edges = body->inputs.emplace_back();
    for (const std::string& input : node.inputs) OPFORGE_RETURN_IF_ERROR(resolve(input, &edges));
  }
  for (const auto& [name, source] : function.results) {
    if (IsControl(source))
      return blame(errors::InvalidArgument("its result ", Quote(name), " is not a tensor"));
    body->result_indices.emplace(name, body->results.size());
    OPFORGE_RETURN_IF_ERROR(resolve(source, &body->results));
  }
  for (const std::string& node : function.effects)
    OPFORGE_RETURN_IF_ERROR(resolve("^" + node, &body->effects));
  body->cost = CostOf(*body);
  return OkStatus();
}

Status FunctionBodies::Resolve(std::string_view input, const FunctionBody& body,
                               const Sources& sources, FunctionBody::Edge* edge) const {
  const auto unknown = [&] {
    return errors::InvalidArgument("it reads ", Quote(input), ", but has no such tensor or node");
  };
  const auto found = sources.find(NodeOf(input));
  if (found == sources.end()) return unknown();
  *edge = {found->second, 0, IsControl(input)};
  if (edge->is_control) return OkStatus();
  const std::vector<std::string_view> parts = Split(input, ":");
  const size_t num_arguments = body.function->arguments.size();
  if (edge->source < num_arguments) return parts.size() == 1 ? OkStatus() : unknown();

  uint32_t element = 0;
  if (parts.size() < 2 || parts.size() > 3 ||
      (parts.size() == 3 && !ParseNumber(parts[2], &element)))
    return unknown();
  const GraphFile::Node& node = body.function->nodes[edge->source - num_arguments];
  const FunctionBody* callee = body.callees[edge->source - num_arguments];
  // Each of TensorFlow's ops that the importer replaces has one output argument. Any other op that
  // is not registered fails the import, so its index does not matter.
  int64_t first = 0;
  if (callee != nullptr && node.functions.empty()) {
    const auto result = callee->result_indices.find(parts[1]);
    first = result == callee->result_indices.end() ? -1 : result->second;
  } else if (const auto op = ops_.ops.find(node.op); op != ops_.ops.end()) {
    first = FirstOutput(parts[1], op->second->def(), node.attrs);
  }
  edge->output = first + element;
  return first < 0 ? unknown() : OkStatus();
}

}  // namespace opforge::runtime
