#include "runtime/files/protobuf/graph_reader.h"

#include <map>
#include <string>
#include <utility>

#include "framework/host/text/strings.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "runtime/files/content.h"
#include "runtime/files/protobuf/wire.h"

namespace opforge::runtime {

// This takes one node at a time, so that a large graph is not held twice and damage is met early.
Status GraphReader::ReadBinary(std::string_view bytes) {
  num_nodes_ = CountFields(bytes, graph_def::Graph::kNodeFieldNumber);
  OPFORGE_RETURN_IF_ERROR(CheckNodeCount(num_nodes_));
  graph_def::Node node;
  graph_def::Versions versions;
  std::string_view library;
  for (std::string_view rest = bytes; !rest.empty();) {
    const size_t start = bytes.size() - rest.size();
    const auto damaged = [&](const char* how) {
      return errors::DataLoss(
          file_.nodes.empty()
              ? StrCat("it is not a graph, or is ", how, " in its first node")
              : StrCat("it is ", how, " after node ", Quote(file_.nodes.back().name)),
          " (at byte ", start, " of ", bytes.size(), ")");
    };
    Field field;
    if (const char* fault = TakeField(&rest, &field)) return damaged(fault);
    if (field.number == graph_def::Graph::kNodeFieldNumber) {
      if (!field.ParseInto(&node)) return damaged("damaged");
      OPFORGE_RETURN_IF_ERROR(AddNode(node, &file_.nodes));
    } else if (field.number == graph_def::Graph::kLibraryFieldNumber) {
      library = field.content;
    } else if (field.number == graph_def::Graph::kVersionsFieldNumber) {
      if (!field.ParseInto(&versions)) return damaged("damaged");
      file_.producer = versions.producer();
    }
  }
  file_.unreadable_functions = AddBinaryFunctions(library);
  return OkStatus();
}

Status GraphReader::ReadText(std::string_view text) {
  OPFORGE_RETURN_IF_ERROR(CheckTextNodeCount(text, {"node"}, /*depth=*/0));
  graph_def::Graph graph;
  OPFORGE_RETURN_IF_ERROR(ParseText(text, "a graph", UnknownFields::kRefuse, &graph));
  for (const graph_def::Node& node : graph.node())
    OPFORGE_RETURN_IF_ERROR(AddNode(node, &file_.nodes));
  if (graph.has_versions()) file_.producer = graph.versions().producer();
  if (graph.library().function_size() == 0) return OkStatus();
  graph = {};
  file_.unreadable_functions = AddTextFunctions(text);
  return OkStatus();
}

Status GraphReader::Read(const graph_def::WholeGraph& graph) {
  for (const graph_def::Node& node : graph.node())
    OPFORGE_RETURN_IF_ERROR(AddNode(node, &file_.nodes));
  if (graph.has_versions()) file_.producer = graph.versions().producer();
  for (const graph_def::Function& function : graph.library().function()) AddFunction(function);
  return OkStatus();
}

Status GraphReader::AddNode(const graph_def::Node& message, std::vector<GraphFile::Node>* nodes) {
  if (message.name().empty() || message.op().empty()) {
    return errors::InvalidArgument("its node number ", nodes->size() + 1, " has no ",
                                   message.name().empty() ? "name" : "op");
  }
  GraphFile::Node& node = nodes->emplace_back();
  node.name = message.name();
  node.op = message.op();
  node.device = message.device();
  node.inputs.assign(message.input().begin(), message.input().end());
  for (const graph_def::Node::Attr& attr : message.attr()) {
    const bool is_note = StartsWith(attr.key(), "_");
    if (!is_note && attr.value().has_func()) node.functions.push_back(attr.value().func().name());
    for (const graph_def::FunctionName& function : attr.value().list().func()) {
      if (!is_note) node.functions.push_back(function.name());
    }
    try {
      node.attrs.emplace_back(attr.key(), values_.Read(attr.value()));
    } catch (const Error& error) {
      Status status = errors::InContext(error.status(), "node ", Quote(node.name), ", attr ",
                                        Quote(attr.key()));
      if (!errors::IsUnimplemented(status)) return status;
      if (!is_note) node.unsupported.Update(std::move(status));
    }
  }
  return OkStatus();
}

Status GraphReader::AddBinaryFunctions(std::string_view library) {
  const auto damaged = [] { return errors::DataLoss("its library of functions is damaged"); };
  graph_def::Function function;
  for (Field field; !library.empty();) {
    if (TakeField(&library, &field) != nullptr) return damaged();
    if (field.number != graph_def::Library::kFunctionFieldNumber) continue;
    num_nodes_ += 1 + CountFields(field.content, graph_def::Function::kNodeDefFieldNumber);
    OPFORGE_RETURN_IF_ERROR(CheckNodeCount(num_nodes_));
    if (!field.ParseInto(&function)) return damaged();
    AddFunction(function);
  }
  return OkStatus();
}

Status GraphReader::AddTextFunctions(std::string_view text) {
  OPFORGE_RETURN_IF_ERROR(CheckTextNodeCount(text, {"node", "function", "node_def"}, /*depth=*/2));
  graph_def::WholeGraph graph;
  OPFORGE_RETURN_IF_ERROR(ParseText(text, "a graph", UnknownFields::kSkip, &graph));
  for (const graph_def::Function& function : graph.library().function()) AddFunction(function);
  return OkStatus();
}

void GraphReader::AddFunction(const graph_def::Function& message) {
  GraphFile::Function& function = file_.functions[message.signature().name()] = {};
  for (const auto& argument : message.signature().input_arg())
    function.arguments.push_back(argument.name());
  std::map<std::string_view, std::string_view> sources;
  for (const auto& result : message.ret()) sources[result.key()] = result.value();
  for (const auto& result : message.signature().output_arg()) {
    const auto source = sources.extract(result.name());
    if (source.empty()) {
      function.unreadable =
          errors::InvalidArgument("it gives no value to its result ", Quote(result.name()));
      return;
    }
    function.results.push_back({result.name(), std::string(source.mapped())});
  }
  for (const auto& effect : message.control_ret()) function.effects.push_back(effect.value());
  for (const graph_def::Node& node : message.node_def()) {
    if (function.unreadable.ok()) function.unreadable = AddNode(node, &function.nodes);
  }
}

}  // namespace opforge::runtime
