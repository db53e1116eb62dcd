#include "runtime/graph/graph.h"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <utility>

#include "framework/host/spec/suggest.h"
#include "opforge/base/errors.h"
#include "runtime/device/device_name.h"

namespace opforge::runtime {
namespace {

constexpr std::string_view kDrawSeed = "OpForge>DrawSeed";

Status JoinName(std::string_view scope, std::string_view name, std::string* joined) {
  *joined = scope.empty() ? std::string(name) : StrCat(scope, "/", name);
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_.-/>").find(c) != std::string_view::npos;
  };
  if (!name.empty() && std::all_of(joined->begin(), joined->end(), is_allowed)) return OkStatus();
  return errors::InvalidArgument(
      "'", *joined, "' cannot be a name in a graph: use letters, digits and _ . - / >");
}

// `base`, or the first of "base_1", "base_2" and so on that is not in `taken`.
template <typename Names>
std::string UniqueName(const std::string& base, const Names& taken,
                       std::unordered_map<std::string, int64_t>* suffixes) {
  if (taken.count(base) == 0) return base;
  // The suffix stays where it is found, in case the caller fails and does not take the name.
  for (int64_t& suffix = suffixes->try_emplace(base, 1).first->second;; ++suffix) {
    std::string name = StrCat(base, "_", suffix);
    if (taken.count(name) == 0) return name;
  }
}

Status InferShapes(Node* node) {
  std::vector<binding::KnownInput> known(node->inputs.size());
  for (int i = 0; i < node->op->num_inputs; ++i) {
    if (node->op->input_argument(i).is_ref && !node->inputs[i].is_ref()) {
      return node->op->Blame(errors::InvalidArgument("input '", node->op->InputName(i),
                                                     "' must be a variable, but '", node->inputs[i],
                                                     "' is not"));
    }
    known[i] = WhatIsKnown(node->inputs[i]);
  }
  binding::ShapeInference inference(*node->op, known);
  OPFORGE_RETURN_IF_ERROR(inference.Run());
  node->output_shapes.reserve(node->op->num_outputs);
  for (int i = 0; i < node->op->num_outputs; ++i)
    node->output_shapes.push_back(inference.OutputShape(i));
  return OkStatus();
}

}  // namespace

binding::KnownInput WhatIsKnown(Output output) {
  const std::vector<Output>& inputs = output.node->inputs;
  return binding::KnownOutput(*output.node->op, output.shape(),
                              inputs.empty() ? nullptr : &inputs[0].shape());
}

Status Graph::AddNode(NodeSpec spec, const Node** node) {
  const host::OpDef& def = spec.op->def();
  if (def.is_random && spec.argument_sizes.size() > def.inputs.size() &&
      spec.argument_sizes.back() == 0)
    spec.argument_sizes.pop_back();
  if (def.is_random && def.name != kDrawSeed && spec.argument_sizes.size() <= def.inputs.size()) {
    OPFORGE_RETURN_IF_ERROR(AddOne(spec, /*is_trial=*/true, node));
    const std::string name = StrCat(spec.name.empty() ? def.name : spec.name, "/seed");
    NodeSpec draw = {nullptr, spec.scope, name, false, "", {}, {}, {}, {}};
    OPFORGE_RETURN_IF_ERROR(registry_->snapshot()->Find(kDrawSeed, &draw.op));
    OPFORGE_RETURN_IF_ERROR(
        AddOne(std::move(draw), /*is_trial=*/false, &spec.inputs.emplace_back().node));
    spec.argument_sizes.resize(def.inputs.size());
    spec.argument_sizes.push_back(1);
  }
  return AddOne(std::move(spec), /*is_trial=*/false, node);
}

Status Graph::AddOne(NodeSpec spec, bool is_trial, const Node** node) {
  const std::string& op_name = spec.op->def().name;
  std::string name;
  OPFORGE_RETURN_IF_ERROR(JoinName(spec.scope, spec.name.empty() ? op_name : spec.name, &name));
  if (const Status status = CheckEdges(spec); !status.ok())
    return errors::InContext(status, op_name);
  DeviceName device;
  OPFORGE_RETURN_IF_ERROR(DeviceName::Parse(spec.device, &device));

  host::Signature signature = {std::move(spec.argument_sizes), {}, std::move(spec.attrs)};
  for (Output input : spec.inputs) signature.input_types.push_back(input.dtype());
  Node made = {this, 0, nullptr, std::move(spec.inputs), std::move(spec.control_inputs), {}, {}};

  const std::unique_lock lock(mutex_);
  if (spec.exact_name && by_name_.count(name) != 0) {
    return errors::InvalidArgument("Duplicate node name in graph: '", name, "'");
  }
  OPFORGE_RETURN_IF_ERROR(host::BoundOp::Bind(std::move(spec.op),
                                              UniqueName(name, by_name_, &node_suffixes_),
                                              std::move(signature), &made.op));
  OPFORGE_RETURN_IF_ERROR(InferShapes(&made));
  if (is_trial) return OkStatus();

  bool takes_turn = false;
  made.device = device_setter_.Choose(made, std::move(device), &takes_turn).DebugString();
  made.id = static_cast<uint32_t>(nodes_.size());
  by_name_.Reserve(nodes_.size() + 1);
  *node = &nodes_.emplace_back(std::move(made));
  by_name_.Add(*node);
  if (takes_turn) device_setter_.NextTurn();
  return OkStatus();
}

void Graph::set_device_setter(DeviceSetter setter) {
  const std::unique_lock lock(mutex_);
  device_setter_ = std::move(setter);
}

Status Graph::CheckEdges(const NodeSpec& spec) const {
  for (size_t i = 0; i < spec.inputs.size(); ++i) {
    if (const Status status = Check(spec.inputs[i]); !status.ok())
      return errors::InContext(status, "input ", i);
  }
  for (const Node* control : spec.control_inputs) {
    if (const Status status = Check(control); !status.ok())
      return errors::InContext(status, "a control input");
  }
  return OkStatus();
}

Status Graph::NewScope(std::string_view parent, std::string_view name, std::string_view* scope) {
  std::string joined;
  OPFORGE_RETURN_IF_ERROR(JoinName(parent, name, &joined));
  const std::unique_lock lock(mutex_);
  *scope = *scopes_.insert(UniqueName(joined, scopes_, &scope_suffixes_)).first;
  return OkStatus();
}

int64_t Graph::num_nodes() const {
  const std::shared_lock lock(mutex_);
  return static_cast<int64_t>(nodes_.size());
}

const Node* Graph::node(int64_t id) const {
  const std::shared_lock lock(mutex_);
  return static_cast<size_t>(id) < nodes_.size() ? &nodes_[id] : nullptr;
}

Status Graph::FindNode(std::string_view name, const Node** node) const {
  const std::shared_lock lock(mutex_);
  *node = by_name_.Find(name);
  if (*node != nullptr) return OkStatus();
  std::vector<std::string_view> names;
  for (const Node& other : nodes_) names.emplace_back(other.name());
  return errors::NotFound("the graph has no node named '", name, "'.", host::Suggest(name, names));
}

Status Graph::FindOutput(std::string_view name, Output* output) const {
  *output = {};
  const size_t colon = name.find(':');
  if (colon != std::string_view::npos) {
    const auto [end, problem] =
        std::from_chars(name.begin() + colon + 1, name.end(), output->index);
    if (problem != std::errc() || end != name.end()) {
      return errors::InvalidArgument("'", name,
                                     "' does not name a tensor: write 'node' or 'node:0'");
    }
  }
  OPFORGE_RETURN_IF_ERROR(FindNode(name.substr(0, colon), &output->node));
  return Check(*output);
}

Status Graph::Check(const Node* node) const {
  if (node == nullptr) return errors::InvalidArgument("the node is null: did adding it fail?");
  if (node->graph == this) return OkStatus();
  return errors::InvalidArgument("node '", node->name(), "' belongs to another graph");
}

Status Graph::Check(Output output) const {
  OPFORGE_RETURN_IF_ERROR(Check(output.node));
  const int count = output.node->op->num_outputs;
  if (output.index >= 0 && output.index < count) return OkStatus();
  return errors::InvalidArgument("there is no tensor '", output, "': its node has ", count,
                                 count == 1 ? " output" : " outputs",
                                 count == 0 ? ", so run it as a target" : "");
}

}  // namespace opforge::runtime
