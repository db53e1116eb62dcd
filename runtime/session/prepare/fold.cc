#include "runtime/session/prepare/fold.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "framework/host/read_only.h"

namespace opforge::runtime::prepare {
namespace {

// A session holds what it folds for good. So a result is not kept if it is larger than both this
// and the node's inputs.
constexpr int64_t kMostGrownBytes = int64_t{16} << 20;

void SkipIdentities(Rewrite* rewrite) {
  for (Entry& entry : rewrite->entries()) {
    for (Output& input : entry.inputs) {
      const Entry* source = rewrite->SourceOf(input);
      if (source == nullptr || !source->controls.empty()) continue;
      // IdentityN waits for all its inputs, which matters only if one may have an effect.
      const auto is_plain = [&](Output other) {
        const Entry* origin = rewrite->SourceOf(other);
        return origin == nullptr || !origin->op.empty();
      };
      const bool passes_on = source->op == "Identity" || source->op == "StopGradient" ||
                             (source->op == "IdentityN" &&
                              std::all_of(source->inputs.begin(), source->inputs.end(), is_plain));
      // An identity of a variable is its value at one moment.
      if (passes_on && !source->inputs[input.index].is_ref()) input = source->inputs[input.index];
    }
  }
}

// Returns no tensors if the node is not to be folded.
std::vector<Tensor> Evaluate(const Entry& entry, host::Call* call, Rewrite* rewrite) {
  std::vector<OF_Tensor> inputs;
  int64_t room = 0;
  for (const Output input : entry.inputs) {
    const Tensor* value = rewrite->ValueOf(input);
    if (value == nullptr) return {};
    host::MarkReadOnly(&inputs.emplace_back(value->abi()));
    room += static_cast<int64_t>(value->TotalBytes());
  }
  const auto fits = [&](DataType dtype, const PartialTensorShape& shape) {
    const int64_t bytes = DataTypeSize(dtype);
    return bytes != 0 &&
           (inputs.empty() || shape.num_elements() <= std::max(room, kMostGrownBytes) / bytes);
  };
  const int count = entry.node->op->num_outputs;
  for (int i = 0; i < count; ++i) {
    if (!fits(entry.node->op->output_type(i), entry.node->output_shapes[i])) return {};
  }
  std::vector<OF_Tensor*> arguments;
  arguments.reserve(inputs.size());
  for (OF_Tensor& input : inputs) arguments.push_back(&input);
  std::vector<Tensor> values(count);
  if (count == 0 || !call->Run(*entry.kernel, arguments.data(), &values[0].abi()).ok()) return {};
  const auto is_kept = [&](const Tensor& value) { return fits(value.dtype(), value.shape()); };
  return std::all_of(values.begin(), values.end(), is_kept) ? values : std::vector<Tensor>();
}

}  // namespace

void FoldConstants(const host::CallEnvironment& environment, Rewrite* rewrite) {
  SkipIdentities(rewrite);
  rewrite->FindReaders();
  host::Call call(environment);
  const auto is_done = [&](const Node* node) {
    const Entry* earlier = rewrite->Of(node);
    return earlier == nullptr || earlier->is_constant;
  };
  for (Entry& entry : rewrite->entries()) {
    if (!entry.is_needed) continue;
    std::vector<const Node*>& controls = entry.controls;
    controls.erase(std::remove_if(controls.begin(), controls.end(), is_done), controls.end());
    if (entry.op.empty() || !controls.empty()) continue;
    entry.values = Evaluate(entry, &call, rewrite);
    entry.is_constant = !entry.values.empty() || entry.op == "NoOp";
    // A node with several outputs stays a step, if any step still reads it.
    if (entry.values.size() != 1 || entry.op == "Const") continue;
    const Tensor& value = entry.values[0];
    entry.op = "";
    entry.replacement = std::make_unique<Replacement>(
        Replacement{"Const",
                    entry.node,
                    {{}, {}, {{"value", value}, {"dtype", value.dtype()}}},
                    {entry.node->id}});
    // A long chain of constants holds only its latest links.
    for (const Output input : std::exchange(entry.inputs, {})) {
      Entry& source = *rewrite->SourceOf(input);
      source.readers.pop_back();
      if (!source.readers.empty() || source.is_asked_for) continue;
      source.values.clear();
      source.replacement.reset();
    }
  }
}

}  // namespace opforge::runtime::prepare
