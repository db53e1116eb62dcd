#include "framework/binding/eager_call.h"

#include <forward_list>
#include <vector>

#include "framework/host/accelerator.h"
#include "framework/host/device_tensors.h"
#include "framework/host/strides.h"
#include "opforge/base/errors.h"
#include "opforge/base/short_array.h"

namespace opforge::binding {
namespace {

Status CheckInput(const host::BoundOp& node, int index, const OF_Tensor& input) {
  const Status status = host::ValidateView(input);
  if (!status.ok()) return errors::InContext(status, "input '", node.InputName(index), "'");
  if (input.dtype == node.input_type(index)) return OkStatus();
  return errors::InvalidArgument("input '", node.InputName(index), "' must have type ",
                                 node.input_type(index), ", but has type ",
                                 static_cast<DataType>(input.dtype));
}

// Returns whether the tensor passes a quick test for being valid and having this type. Some valid
// tensors fail the test.
__attribute__((always_inline)) inline bool IsUsual(const OF_Tensor& tensor, int32_t dtype) {
  constexpr uint64_t kMostElements = uint64_t{1} << 32;
  const auto address = reinterpret_cast<uintptr_t>(tensor.data);
  if (tensor.dtype != dtype || detail::IsText(dtype) || tensor.maker_bits != 0 || address == 0 ||
      address % 8 != 0 || static_cast<uint64_t>(tensor.shape.rank) > OF_INLINE_RANK) {
    return false;
  }
  uint64_t count = 1;
  for (int64_t d = 0; d < tensor.shape.rank; ++d) {
    const auto size = static_cast<uint64_t>(tensor.shape.inline_dims[d]);
    if (size == 0 || size >= kMostElements || (count *= size) >= kMostElements) return false;
  }
  return true;
}

bool IsUsualAndBorrowed(const OF_Tensor& tensor, int32_t dtype) {
  return tensor.buffer == nullptr && tensor.make_writable == nullptr && IsUsual(tensor, dtype);
}

// Refuses mutable inputs that cannot be changed in place, and marks the other inputs that share
// memory with a mutable input. The kernel gets copies of the marked inputs, so that it reads the
// values from before the call.
Status CheckInPlace(const host::BoundOp& node, const OF_Tensor* inputs,
                    std::vector<bool>* is_shared) {
  is_shared->resize(node.num_inputs);
  for (int output = node.num_results(); output < node.num_outputs; ++output) {
    const int index = node.MutatedInput(output);
    const Tensor& changed = Tensor::FromAbi(inputs[index]);
    const auto refuse = [&](const auto&... reason) {
      return errors::InvalidArgument("input '", node.InputName(index),
                                     "' is changed in place, but ", reason...);
    };
    if (inputs[index].make_writable != nullptr) return refuse("it is read-only");
    if (host::OverlapsItself(changed))
      return refuse("some of its elements share memory, as in an expanded tensor. Pass a copy");
    for (int other = 0; other < node.num_inputs; ++other) {
      if (other == index || !host::Overlap(changed, Tensor::FromAbi(inputs[other]))) continue;
      if (node.input_argument(other).is_mutable)
        return refuse("it shares memory with '", node.InputName(other), "', which is changed too");
      (*is_shared)[other] = true;
    }
  }
  return OkStatus();
}

// Copies each new value back to the caller's memory, if the kernel changed a copy.
Status WriteBack(const host::BoundOp& node, host::Queue queue, const OF_Tensor* inputs,
                 OF_Tensor* outputs) {
  for (int i = node.num_results(); i < node.num_outputs; ++i) {
    const OF_Tensor& original = inputs[node.MutatedInput(i)];
    if (outputs[i].data != original.data)
      OPFORGE_RETURN_IF_ERROR(host::CopyElements(Tensor::FromAbi(outputs[i]), original, queue));
    host::ClearTensor(&outputs[i]);
  }
  return OkStatus();
}

class GivenOutputs final : public host::OutputProvider {
 public:
  explicit GivenOutputs(const OF_Tensor* given) : given_(given) {}

  Status Provide(int index, OF_Tensor* tensor) override {
    return ProvideGiven(given_[index], tensor);
  }
  bool Holds(int index, const OF_Tensor& tensor) const override {
    return host::IsSameView(tensor, given_[index]);
  }

 private:
  const OF_Tensor* given_;
};

}  // namespace

Status NewEagerKernel(std::shared_ptr<const host::BoundOp> node, host::Accelerator* device,
                      std::shared_ptr<const host::Kernel>* kernel) {
  for (const auto* args : {&node->def().inputs, &node->def().outputs}) {
    for (const host::ArgDef& arg : *args) {
      if (!arg.is_ref) continue;
      return node->Blame(errors::InvalidArgument(
          "'", arg.name, "' is a Ref to a variable, so the op runs only in a graph"));
    }
  }
  const std::string name =
      device == nullptr ? "" : StrCat("/job:localhost/task:0/device:", *device);
  std::unique_ptr<host::Kernel> made;
  OPFORGE_RETURN_IF_ERROR(host::Kernel::Create(std::move(node), device, name, &made));
  *kernel = std::move(made);
  return OkStatus();
}

Status CallEagerly(const host::Kernel& kernel, const host::CallEnvironment& environment,
                   const OF_Tensor* inputs, OF_Tensor* outputs, EagerOptions options) {
  const host::BoundOp& node = kernel.node();
  const host::Queue queue = {kernel.device(), environment.stream};
  std::forward_list<Tensor> copies;
  detail::ShortArray<OF_Tensor> borrowed(node.num_inputs);
  detail::ShortArray<OF_Tensor*> pointers(node.num_inputs);
  for (int i = 0; i < node.num_inputs; ++i) {
    if (OPFORGE_UNLIKELY(!IsUsual(inputs[i], node.input_types[i])))
      OPFORGE_RETURN_IF_ERROR(node.Blame(CheckInput(node, i, inputs[i])));
  }
  const bool in_place = options.in_place && node.num_results() != node.num_outputs;
  std::vector<bool> is_shared;
  if (OPFORGE_UNLIKELY(in_place))
    OPFORGE_RETURN_IF_ERROR(node.Blame(CheckInPlace(node, inputs, &is_shared)));
  for (int i = 0; i < node.num_inputs; ++i) {
    pointers[i] = &(borrowed[i] = inputs[i]);
    if (OPFORGE_UNLIKELY(host::DeviceOf(inputs[i]) != kernel.input_memory(i) ||
                         (kernel.may_keep_tensors() && !host::IsUnchanging(inputs[i].buffer)) ||
                         (inputs[i].maker_bits != 0 && !node.input_argument(i).is_strided) ||
                         (in_place && is_shared[i]))) {
      OPFORGE_RETURN_IF_ERROR(node.Blame(host::CopyTensorTo(
          kernel.input_memory(i), queue, Tensor::FromAbi(inputs[i]), &copies.emplace_front())));
      pointers[i] = &copies.front().abi();
    }
    const bool is_writable = OPFORGE_UNLIKELY(in_place || options.unprotected) &&
                             (node.input_argument(i).is_mutable ? in_place : options.unprotected);
    if (!is_writable) host::MarkReadOnly(pointers[i]);
  }
  OPFORGE_RETURN_IF_ERROR(host::Call(environment).RunOnValues(kernel, pointers.data(), outputs));

  Status status = Status::Adopt(detail::Guard([&] {
    if (in_place) OPFORGE_RETURN_IF_ERROR(WriteBack(node, queue, inputs, outputs));
    for (int i = 0; i < (in_place ? node.num_results() : node.num_outputs); ++i) {
      if (environment.provider != nullptr && environment.provider->Holds(i, outputs[i])) {
        outputs[i].make_writable = nullptr;
      } else {
        host::Accelerator* memory = options.keep_on_device ? kernel.output_memory(i) : nullptr;
        OPFORGE_RETURN_IF_ERROR(host::MakeExclusiveOn(memory, queue, &Tensor::FromAbi(outputs[i])));
      }
    }
    return OkStatus();
  }));
  if (status.ok()) return status;
  for (int i = 0; i < node.num_outputs; ++i) host::ClearTensor(&outputs[i]);
  return node.Blame(status);
}

Status ProvideGiven(const OF_Tensor& given, OF_Tensor* tensor) {
  const Tensor& memory = Tensor::FromAbi(given);
  Tensor& wanted = Tensor::FromAbi(*tensor);
  if (memory.dtype() != wanted.dtype() || !memory.IsSameSize(wanted)) {
    return errors::InvalidArgument("it was allocated as ", memory, ", but the kernel makes ",
                                   wanted);
  }
  wanted = memory;
  tensor->make_writable = nullptr;
  return OkStatus();
}

bool CanCallInto(const host::Kernel& kernel, const OF_Tensor* inputs, const OF_Tensor* outputs) {
  const host::BoundOp& node = kernel.node();
  for (int i = 0; i < node.num_inputs; ++i) {
    if (!IsUsualAndBorrowed(inputs[i], node.input_types[i])) return false;
  }
  for (int i = 0; i < node.num_outputs; ++i) {
    if (!IsUsualAndBorrowed(outputs[i], node.output_types[i])) return false;
  }
  return kernel.device() == nullptr && !kernel.may_keep_tensors();
}

Status CallInto(const host::Kernel& kernel, host::CallEnvironment environment,
                const OF_Tensor* inputs, const OF_Tensor* outputs) {
  const int num_inputs = kernel.node().num_inputs, num_outputs = kernel.node().num_outputs;
  detail::ShortArray<OF_Tensor> tensors(num_inputs + num_outputs);
  detail::ShortArray<OF_Tensor*> pointers(num_inputs);
  OF_Tensor* const results = tensors.data() + num_inputs;
  for (int i = 0; i < num_inputs; ++i) host::MarkReadOnly(pointers[i] = &(tensors[i] = inputs[i]));
  for (int i = 0; i < num_outputs; ++i) results[i] = {};
  GivenOutputs provider(outputs);
  environment.provider = &provider;
  Status status = host::Call(environment).RunInto(kernel, pointers.data(), results, outputs);
  for (int i = 0; i < num_outputs; ++i) Tensor::FromAbi(results[i]).~Tensor();
  return status;
}

}  // namespace opforge::binding
