#include "framework/host/eager_call.h"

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
                   const OF_Tensor* inputs, OF_Tensor* outputs) {
  const BoundOp& node = kernel.node();
  detail::ShortArray<OF_Tensor> borrowed(node.num_inputs);
  detail::ShortArray<OF_Tensor*> pointers(node.num_inputs);
  for (int i = 0; i < node.num_inputs; ++i) {
    if (const Status status = CheckInput(node, i, inputs[i]); !status.ok())
      return node.Blame(status);
    pointers[i] = &(borrowed[i] = inputs[i]);
    MarkReadOnly(pointers[i]);
  }
  OPFORGE_RETURN_IF_ERROR(Call(environment).RunOnValues(kernel, pointers.data(), outputs));

  Status status = Status::Adopt(detail::Guard([&] {
    for (int i = 0; i < node.num_outputs; ++i) {
      if (environment.provider != nullptr && environment.provider->Holds(i, outputs[i])) {
        outputs[i].make_writable = nullptr;
      } else {
        OPFORGE_RETURN_IF_ERROR(MakeExclusive(&Tensor::FromAbi(outputs[i])));
      }
    }
    return OkStatus();
  }));
  for (int i = 0; !status.ok() && i < node.num_outputs; ++i) ClearTensor(&outputs[i]);
  return status;
}

}  // namespace opforge::host
