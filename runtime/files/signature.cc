#include "runtime/files/signature.h"

#include <map>
#include <string_view>

#include "framework/host/text/strings.h"

namespace opforge::runtime {
namespace {

std::vector<GraphSignature::Entry> ReadNotes(const Graph& graph, std::string_view note) {
  std::map<std::string_view, Output> named;
  for (int64_t id = 0; const Node* node = graph.node(id); ++id) {
    for (const auto& [key, value] : node->op->notes()) {
      if (key != note) continue;
      for (const OF_String item : value.strings()) {
        const std::string_view text = detail::View(item);
        const size_t colon = text.find(':');
        Output tensor = {node};
        if (colon != text.npos && ParseNumber(text.substr(0, colon), &tensor.index) &&
            graph.Check(tensor).ok()) {
          named[text.substr(colon + 1)] = tensor;
        }
      }
    }
  }
  std::vector<GraphSignature::Entry> entries;
  entries.reserve(named.size());
  for (const auto& [name, tensor] : named) entries.push_back({std::string(name), tensor});
  return entries;
}

}  // namespace

GraphSignature ReadSignature(const Graph& graph) {
  return {ReadNotes(graph, kSignatureInputsNote), ReadNotes(graph, kSignatureOutputsNote)};
}

}  // namespace opforge::runtime
