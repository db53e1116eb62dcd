#include <algorithm>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/host/spec/attrs.h"
#include "framework/host/tensors.h"
#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "runtime/files/bridged_nodes.h"
#include "runtime/files/content.h"
#include "runtime/files/inline_calls.h"
#include "runtime/files/node_order.h"
#include "runtime/files/op_lookup.h"
#include "runtime/files/saved_graph.h"

namespace opforge::runtime {
namespace {

Status CheckFormat(const GraphFile& file) {
  for (const GraphFile::Node& node : file.nodes) {
    const AttrValue format = FindAttr(node.attrs, kFormatNote);
    if (format.ints().empty()) continue;
    if (format.ints()[0] > kGraphFormat) {
      return errors::Unimplemented("it is in graph format ", format.ints()[0],
                                   ", but this OpForge ", "reads formats up to ", kGraphFormat,
                                   ": use a newer one");
    }
    // A protobuf that is cut between two nodes is still a protobuf.
    if (!file.producer.has_value()) {
      return errors::DataLoss("it is cut short after node ", Quote(file.nodes.back().name),
                              ": it lacks the `versions` that OpForge writes last");
    }
  }
  return OkStatus();
}

// Names all that are missing at once, so that one round of loading plugins is enough.
Status CheckOps(const GraphFile& file, const host::Snapshot& ops) {
  constexpr size_t kMostShown = 20;
  std::set<std::string_view> missing;
  std::string lines;
  for (const GraphFile::Node& node : file.nodes) {
    if (OpOf(node, ops) != nullptr || !missing.insert(node.op).second) continue;
    if (missing.size() > kMostShown) continue;
    StrAppend(&lines, "\n  ", Quote(node.op), " (node ", Quote(node.name),
              "): ", HowToGetOp(node, ops));
  }
  if (missing.empty()) return OkStatus();
  return errors::NotFound("it needs ", missing.size(), missing.size() == 1 ? " op" : " ops",
                          " that no loaded library defines:", lines,
                          missing.size() > kMostShown ? "\n  ..." : "");
}

Status ReadAttrs(const GraphFile::Node& node, NodeSpec* spec) {
  OPFORGE_RETURN_IF_ERROR(CheckAttrCount(node));
  const Span<OF_String> defaults = FindAttr(node.attrs, kDefaultsNote).strings();
  for (const auto& attr : node.attrs) {
    const auto& [name, value] = attr;
    if (StartsWith(name, "_opforge_")) continue;
    if (!StartsWith(name, "_") && spec->op->def().FindAttr(name) < 0) {
      const auto is_it = [&](OF_String other) { return detail::View(other) == attr.first; };
      if (std::any_of(defaults.begin(), defaults.end(), is_it)) continue;
      return errors::InvalidArgument(
          "the graph sets attr ", Quote(name), " to ", host::AttrToString(value).substr(0, 200),
          ", but the op in ", spec->op->definition.library->path,
          " has no such attr. It may be older than the one that the graph was saved with");
    }
    // A file's readers make tensors that the graph can share, so that weights are not held twice.
    if (!value.is_list() && !value.tensors().empty() &&
        host::IsHostMade(value.tensors()[0].abi().buffer)) {
      spec->attrs.push_back(attr);
      continue;
    }
    // This checks the value, and moves tensors to the host's memory, which kernels can share.
    OPFORGE_RETURN_IF_ERROR(errors::InContext(
        host::ImportAttr(value.abi(), &spec->attrs.emplace_back(name, AttrValue()).second), "attr ",
        Quote(name)));
  }
  return OkStatus();
}

// A file lists inputs flat, and attrs say how many each argument takes. If one does not say, it
// takes what the others leave.
Status SplitInputs(const GraphFile::Node& node, NodeSpec* spec) {
  const host::OpDef& def = spec->op->def();
  auto left = static_cast<int64_t>(spec->inputs.size());
  const bool has_seed = def.is_random && left > 0;
  if (has_seed) --left;
  const AttrValue note = FindAttr(node.attrs, kGivenNote);
  std::vector<size_t> open;
  for (const host::ArgDef& arg : def.inputs) {
    int64_t size = 1;
    if (arg.is_optional) {
      const auto is_it = [&](OF_String name) { return detail::View(name) == arg.name; };
      size = std::count_if(note.strings().begin(), note.strings().end(), is_it);
    } else if (arg.is_list()) {
      const AttrValue given =
          FindAttr(spec->attrs, def.attrs[std::max(arg.length_attr, arg.type_list_attr)].name);
      if (given.kind() == 0) open.push_back(spec->argument_sizes.size());
      size = arg.length_attr < 0 ? given.size() : given.ints().empty() ? 0 : given.ints()[0];
    }
    left -= spec->argument_sizes.emplace_back(std::clamp<int64_t>(size, 0, INT32_MAX));
  }
  // The graph may be from before these inputs became optional.
  for (size_t i = 0; note.kind() == 0 && open.empty() && left > 0 && i < def.inputs.size(); ++i) {
    if (def.inputs[i].is_optional) left -= spec->argument_sizes[i] = 1;
  }
  if (has_seed) spec->argument_sizes.push_back(1);
  if (left == 0) return OkStatus();
  if (left > 0 && open.size() == 1) {
    spec->argument_sizes[open[0]] = static_cast<int32_t>(left);
    return OkStatus();
  }
  return errors::InvalidArgument(
      "it has ", spec->inputs.size(), " input tensors, which with its attrs do not fit the op's (",
      StrJoin(def.inputs, "; ", [](const host::ArgDef& arg) { return arg.spec; }), ")");
}

Status ReadNode(const GraphFile::Node& node, const Graph& graph, NodeSpec* spec) {
  spec->name = node.name;
  spec->exact_name = true;
  spec->device = node.device;
  for (const std::string_view input : node.inputs) {
    OPFORGE_RETURN_IF_ERROR(
        StartsWith(input, "^")
            ? graph.FindNode(input.substr(1), &spec->control_inputs.emplace_back())
            : graph.FindOutput(input, &spec->inputs.emplace_back()));
  }
  OPFORGE_RETURN_IF_ERROR(ReadAttrs(node, spec));
  return SplitInputs(node, spec);
}

void UpgradePlaceholder(GraphFile::Node* node) {
  for (auto& [name, value] : node->attrs) {
    if (name == "shape" && value.shapes().size() == 1 && value.shapes()[0].dims() == 0)
      value = PartialTensorShape();
  }
}

Status AddNodes(GraphFile file, const std::vector<size_t>& order, const host::Snapshot& ops,
                Graph* graph) {
  int64_t outputs = 0;
  for (const size_t index : order) {
    GraphFile::Node node = std::move(file.nodes[index]);  // This frees it once it is added.
    OPFORGE_RETURN_IF_ERROR(node.unsupported);
    if (file.producer.value_or(0) < kProducer && node.op == "Placeholder")
      UpgradePlaceholder(&node);
    NodeSpec spec;
    spec.op = OpOf(node, ops);
    if (const Status status = ReadNode(node, *graph, &spec); !status.ok())
      return errors::InContext(status, node.op, " (node ", Quote(node.name), ")");
    const Node* added = nullptr;
    OPFORGE_RETURN_IF_ERROR(graph->AddNode(std::move(spec), &added));
    if ((outputs += added->op->num_outputs) > GraphFile::kMaxOutputs)
      return errors::ResourceExhausted("its nodes have over ", GraphFile::kMaxOutputs, " outputs");
  }
  return OkStatus();
}

}  // namespace

Status ImportGraph(GraphFile file, const host::Registry* registry, std::shared_ptr<Graph>* graph) {
  const std::shared_ptr<const host::Snapshot> ops = registry->snapshot();
  std::vector<size_t> order;
  OPFORGE_RETURN_IF_ERROR(CheckFormat(file));
  UnwrapBridgedNodes(*ops, &file);
  OPFORGE_RETURN_IF_ERROR(InlineCalls(file, *ops, &file.nodes));
  OPFORGE_RETURN_IF_ERROR(CheckOps(file, *ops));
  OPFORGE_RETURN_IF_ERROR(OrderNodes(file, &order));

  auto made = std::make_shared<Graph>(registry);
  OPFORGE_RETURN_IF_ERROR(AddNodes(std::move(file), order, *ops, made.get()));
  *graph = std::move(made);
  return OkStatus();
}

Status ExtendGraph(GraphFile file, Graph* graph) {
  const std::shared_ptr<const host::Snapshot> ops = graph->registry().snapshot();
  OPFORGE_RETURN_IF_ERROR(CheckOps(file, *ops));
  OPFORGE_RETURN_IF_ERROR(CheckNodeCount(graph->num_nodes() + file.nodes.size()));
  std::vector<size_t> order(file.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  return AddNodes(std::move(file), order, *ops, graph);
}

}  // namespace opforge::runtime
