#include "framework/host/substitutes.h"

#include <algorithm>
#include <cstdint>

#include "framework/host/device_tensors.h"
#include "framework/host/read_only.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

Variable* AsVariable(const OF_Tensor* tensor) {
  return tensor->maker_bits == kStandsForVariable ? static_cast<Variable*>(tensor->data) : nullptr;
}

// Where `part` starts within `whole`, or -1 if it does not lie there.
int64_t OffsetWithin(const Tensor& whole, const Tensor& part) {
  if (!whole.is_dense() || !part.is_dense()) return -1;
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
  const bool within = DeviceOf(whole.abi()) == DeviceOf(part.abi()) &&
                      offset < whole.TotalBytes() &&
                      part.TotalBytes() <= whole.TotalBytes() - offset;
  return within ? static_cast<int64_t>(offset) : -1;
}

}  // namespace

void Call::Substitutes::Begin(const BoundOp& node, OF_Frame* frame) {
  given_.resize(node.declared().num_inputs);
  for (int i = 0; i < static_cast<int>(given_.size()); ++i) {
    const int given = node.GivenInput(i);
    given_[i] = given < 0 ? &left_out_.abi() : frame->inputs[given];
  }
  inputs_ = given_;
  values_.reserve(2 * inputs_.size());
  frame->inputs = inputs_.data();
}

void Call::Substitutes::Replace(int input, Tensor value) {
  inputs_[input] = &values_.emplace_back(std::move(value)).abi();
}

void Call::Substitutes::End() noexcept {
  for (Variable* variable : locked_) variable->mutex.unlock();
  locked_.clear();
  values_.clear();
  copies_.clear();
}

Status Call::Substitutes::ResolveVariables(const Kernel& kernel, Queue queue) {
  const BoundOp& node = kernel.node().declared();
  locked_.reserve(inputs_.size());
  for (int i = 0; i < node.num_inputs; ++i) {
    Variable* variable = AsVariable(given_[i]);
    if (variable == nullptr || node.input_argument(i).is_ref) continue;
    OPFORGE_RETURN_IF_ERROR(variable->Read(&values_.emplace_back()));
    OPFORGE_RETURN_IF_ERROR(BringTo(kernel.declared_input_memory(i), queue, &values_.back()));
    inputs_[i] = &values_.back().abi();
    MarkReadOnly(inputs_[i]);
  }

  // Every call locks variables in address order, so calls cannot deadlock.
  for (int i = 0; i < node.num_inputs; ++i) {
    if (inputs_[i]->maker_bits != kStandsForVariable) continue;
    locked_.push_back(AsVariable(given_[i]));
    inputs_[i] = &locked_.back()->value.abi();
  }
  std::sort(locked_.begin(), locked_.end());
  locked_.erase(std::unique(locked_.begin(), locked_.end()), locked_.end());
  for (Variable* variable : locked_) variable->mutex.lock();

  for (int i = 0; i < node.num_inputs; ++i) {
    if (inputs_[i]->dtype != DT_INVALID && inputs_[i]->dtype != node.input_type(i)) {
      return errors::InvalidArgument(
          "input '", node.InputName(i), "' must have type ", node.input_type(i), ", but variable '",
          AsVariable(given_[i])->name, "' holds ", Tensor::FromAbi(*inputs_[i]));
    }
    if (Variable* variable = VariableOf(i); variable && variable->value.IsInitialized()) {
      OPFORGE_RETURN_IF_ERROR(
          MakeExclusiveOn(kernel.declared_input_memory(i), queue, &variable->value));
    }
  }
  return OkStatus();
}

Variable* Call::Substitutes::VariableOf(int input) const {
  Variable* variable = AsVariable(given_[input]);
  return variable != nullptr && inputs_[input] == &variable->value.abi() ? variable : nullptr;
}

const Variable* Call::Substitutes::FindUnassigned() const {
  const auto is_unassigned = [](const Variable* locked) { return !locked->value.IsInitialized(); };
  const auto found = std::find_if(locked_.begin(), locked_.end(), is_unassigned);
  return found == locked_.end() ? nullptr : *found;
}

Status Call::Substitutes::CopyInputUnder(const Tensor& tensor, Queue queue) {
  Tensor part;
  if (FindCopy(tensor, &part)) return OkStatus();
  for (OF_Tensor*& input : inputs_) {
    const Tensor& original = Tensor::FromAbi(*input);
    if (input->make_writable == nullptr || OffsetWithin(original, tensor) < 0) continue;
    OPFORGE_RETURN_IF_ERROR(CopyTensorTo(DeviceOf(*input), queue, original, &part));
    input = &copies_.emplace_front(Copy{&original, std::move(part)}).copy.abi();
    break;
  }
  return OkStatus();
}

bool Call::Substitutes::FindCopy(const Tensor& tensor, Tensor* part) const {
  for (const auto& [original, copy] : copies_) {
    const int64_t offset = OffsetWithin(*original, tensor);
    if (offset < 0) continue;
    Tensor moved = tensor;
    detail::Retain(copy.abi().buffer);
    detail::Release(std::exchange(moved.abi().buffer, copy.abi().buffer));
    moved.abi().data = static_cast<char*>(copy.abi().data) + offset;
    moved.abi().make_writable = nullptr;
    *part = std::move(moved);
    return true;
  }
  return false;
}

bool Call::Substitutes::IsInput(const OF_Tensor* tensor) const {
  return std::count(given_.begin(), given_.end(), tensor) != 0 ||
         std::any_of(values_.begin(), values_.end(),
                     [&](const Tensor& value) { return &value.abi() == tensor; });
}

}  // namespace opforge::host
