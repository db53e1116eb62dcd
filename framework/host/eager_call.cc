#include "framework/host/eager_call.h"

#include <forward_list>

#include "framework/host/device_tensors.h"
#include "opforge/base/errors.h"
#include "opforge/base/short_array.h"

namespace opforge::host {
namespace {

Status CheckInput(const BoundOp& node, int index, const OF_Tensor& input) {
  const Status status = ValidateTensor(input);
  if (!status.ok()) return errors::InContext(status, "input '", node.InputName(index), "'");
  if (input.dtype == node.input_type(index)) return OkStatus();
  return errors::InvalidArgument("input '", node.InputName(index), "' must have type ",
                                 node.input_type(index), ", but has type ",
                                 static_cast<DataType>(input.dtype));
}

}  // namespace

Status CheckEager(const BoundOp& node) {
  for (const auto* args : {&node.def().inputs, &node.def().outputs}) {
    for (const ArgDef& arg : *args) {
      if (!arg.is_ref) continue;
      return node.Blame(errors::InvalidArgument(
          "'", arg.name, "' is a Ref to a variable, so the op runs only in a graph"));
    }
  }
  return OkStatus();
}

Status CallEagerly(const Kernel& kernel, const CallEnvironment& environment,
                   const OF_Tensor* inputs, OF_Tensor* outputs, bool keep_on_device) {
  const BoundOp& node = kernel.node();
  const Queue queue = {kernel.device(), environment.stream};
  std::forward_list<Tensor> copies;
  detail::ShortArray<OF_Tensor> borrowed(node.num_inputs);
  detail::ShortArray<OF_Tensor*> pointers(node.num_inputs);
  for (int i = 0; i < node.num_inputs; ++i) {
    if (const Status status = CheckInput(node, i, inputs[i]); !status.ok())
      return node.Blame(status);
    pointers[i] = &(borrowed[i] = inputs[i]);
    if (OPFORGE_UNLIKELY(DeviceOf(inputs[i]) != kernel.input_memory(i))) {
      OPFORGE_RETURN_IF_ERROR(node.Blame(CopyTensorTo(
          kernel.input_memory(i), queue, Tensor::FromAbi(inputs[i]), &copies.emplace_front())));
      pointers[i] = &copies.front().abi();
    }
    MarkReadOnly(pointers[i]);
  }
  OPFORGE_RETURN_IF_ERROR(Call(environment).RunOnValues(kernel, pointers.data(), outputs));

  Status status = Status::Adopt(detail::Guard([&] {
    for (int i = 0; i < node.num_outputs; ++i) {
      if (environment.provider != nullptr && environment.provider->Holds(i, outputs[i])) {
        outputs[i].make_writable = nullptr;
      } else {
        Accelerator* memory = keep_on_device ? kernel.output_memory(i) : nullptr;
        OPFORGE_RETURN_IF_ERROR(MakeExclusiveOn(memory, queue, &Tensor::FromAbi(outputs[i])));
      }
    }
    return OkStatus();
  }));
  if (status.ok()) return status;
  for (int i = 0; i < node.num_outputs; ++i) ClearTensor(&outputs[i]);
  return node.Blame(status);
}

}  // namespace opforge::host
