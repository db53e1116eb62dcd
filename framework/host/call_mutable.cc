// The part of Call that gives a kernel its mutable inputs, and takes their new values.

#include <utility>

#include "framework/host/call.h"
#include "framework/host/device_tensors.h"
#include "framework/host/substitutes.h"
#include "opforge/base/errors.h"

namespace opforge::host {

// A read-only mutable input is copied into the memory for its new value. The copy is skipped if the
// caller provides the input's own memory for the new value.
Status Call::PrepareMutableInputs() {
  for (int32_t output = bound().num_results(); output < node->num_outputs; ++output) {
    const int input = bound().MutatedInput(output);
    const Tensor& old = Tensor::FromAbi(*inputs[input]);
    if (old.abi().make_writable == nullptr) continue;
    Tensor memory;
    if (!kernel_->may_keep_tensors_)
      OPFORGE_RETURN_IF_ERROR(ProvideOutput(output, old.abi().shape, &memory));
    OPFORGE_RETURN_IF_ERROR(
        memory.abi().data != nullptr
            ? CopyElements(old, memory.abi(), queue_)
            : CopyTensorTo(kernel_->output_memory(output), queue_, old, &memory));
    substitutes_->Replace(input, std::move(memory));
  }
  return OkStatus();
}

Status Call::SettleNewValue(int32_t index) {
  if (outputs[index].dtype != DT_INVALID) {
    return errors::Internal("the kernel set output ", index, ", which is the new value of '",
                            bound().OutputName(index), "'. Write to mutable_input() instead");
  }
  const int input = bound().MutatedInput(index);
  Tensor::FromAbi(outputs[index]) = Tensor::FromAbi(*inputs[input]);
  if (!substitutes_->IsOriginal(input)) return SettleOutput(index);
  MarkReadOnly(&outputs[index]);
  return OkStatus();
}

Status Call::CheckMutable(int32_t input) const {
  detail::CheckIndex("input", input, node->num_inputs);
  const ArgDef& argument = bound().input_argument(input);
  if (argument.is_ref || argument.is_mutable) return OkStatus();
  return errors::InvalidArgument(
      "the kernel asked for mutable_input(", input, "), but a write to '", bound().InputName(input),
      "' would be lost. Declare it as \"", argument.name, ": mutable ...\"");
}

}  // namespace opforge::host
