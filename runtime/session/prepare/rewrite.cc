#include "runtime/session/prepare/rewrite.h"

#include "framework/host/registry/standard.h"

namespace opforge::runtime::prepare {

// A plugin's kernel may have effects that its op does not declare.
std::string_view PlainOp(const host::Kernel& kernel) {
  const host::BoundOp& op = kernel.node();
  const bool is_plain = host::IsStandard(*op.registered()->definition.library) &&
                        host::IsStandard(*kernel.registered().library) &&
                        kernel.device() == nullptr && !op.def().is_stateful && !op.def().is_random;
  return is_plain ? host::WithoutAlias(op.def().name) : "";
}

Rewrite::Rewrite(const Subgraph& subgraph, const RunSpec& spec, Span<const host::Kernel*> kernels)
    : subgraph_(subgraph) {
  entries_.reserve(kernels.size());
  for (const Node* node : subgraph.nodes()) {
    const host::Kernel* kernel = kernels[entries_.size()];
    entries_.push_back({node, kernel, PlainOp(*kernel), node->inputs, node->control_inputs});
  }
  for (const Output fetch : spec.fetches) {
    if (Entry* entry = SourceOf(fetch)) entry->is_asked_for = true;
  }
  for (const Node* target : spec.targets) {
    if (Entry* entry = Of(target)) entry->is_asked_for = true;
  }
}

Entry* Rewrite::Of(const Node* node) {
  const int64_t position = subgraph_.PositionOf(node);
  return position < 0 ? nullptr : &entries_[position];
}

Entry* Rewrite::SourceOf(Output tensor) {
  return subgraph_.FeedOf(tensor) >= 0 ? nullptr : Of(tensor.node);
}

const Tensor* Rewrite::ValueOf(Output tensor) {
  const Entry* source = SourceOf(tensor);
  return source == nullptr || source->values.empty() ? nullptr : &source->values[tensor.index];
}

const Tensor* Rewrite::FloatsOf(Output tensor) {
  return tensor.dtype() == DT_FLOAT ? ValueOf(tensor) : nullptr;
}

Entry* Rewrite::SoleReaderOf(const Entry& entry) {
  return entry.is_pinned || entry.readers.size() != 1 ? nullptr : entry.readers[0];
}

void Rewrite::FindReaders() {
  for (Entry& entry : entries_) {
    entry.is_needed = entry.is_pinned = entry.is_asked_for;
    entry.readers.clear();
  }
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (!entry->is_needed) continue;
    for (const Output input : entry->inputs) {
      Entry* source = SourceOf(input);
      if (source == nullptr) continue;
      source->is_needed = true;
      source->readers.push_back(&*entry);
    }
    for (const Node* control : entry->controls) {
      if (Entry* earlier = Of(control)) earlier->is_needed = earlier->is_pinned = true;
    }
  }
}

}  // namespace opforge::runtime::prepare
