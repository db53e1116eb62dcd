#include "framework/compat/torch/aten/tape.h"

#include <algorithm>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/positions.h"

namespace opforge::aten {

// The gradient of each storage, during one backward pass.
class Tape::Gradients {
 public:
  // Returns a tensor that is not defined if no gradient has reached the storage.
  at::Tensor Read(const Slot& slot) {
    const auto found = sums_.find(slot.cell.get());
    return found == sums_.end() ? at::Tensor()
                                : ViewIn(found->second, slot).clone(at::MemoryFormat::Contiguous);
  }

  // Like Read, but also zeroes the slot's gradient, because the values that the elements held
  // before they were overwritten must not receive it.
  at::Tensor Take(const Slot& slot) {
    at::Tensor gradient = Read(slot);
    if (gradient.defined()) ViewIn(sums_[slot.cell.get()], slot).zero_();
    return gradient;
  }

  void Add(const Slot& slot, In gradient) {
    if (slot.cell == nullptr || !gradient.defined()) return;
    const at::Tensor values = gradient.sum_to_size(slot.sizes).to(slot.cell->options);
    at::Tensor& sum = sums_[slot.cell.get()];
    if (!sum.defined()) sum = at::zeros(slot.cell->count, slot.cell->options);
    const at::Tensor view = ViewIn(sum, slot);
    if (view.is_non_overlapping_and_dense()) return void(view.add_(values));
    const at::Tensor reached = sum.narrow(0, slot.offset, Extent(slot.sizes, slot.strides));
    Put(reached, Positions(slot.sizes, slot.strides), values, /*accumulate=*/true);
  }

 private:
  static at::Tensor ViewIn(In sum, const Slot& slot) {
    return sum.as_strided(slot.sizes, slot.strides, slot.offset);
  }

  std::map<const Cell*, at::Tensor> sums_;
};

Tape* Tape::For(at::TensorList tensors) {
  const CallScope* call = CallScope::Current();
  if (call == nullptr || !at::GradMode::is_enabled()) return nullptr;
  Tape* found = nullptr;
  for (In tensor : tensors) {
    if (call->tape != nullptr && call->tape->Has(tensor)) {
      found = call->tape.get();
    } else {
      TORCH_CHECK(!tensor.defined() || !HistoryOf(tensor).is_required,
                  "a tensor that requires a gradient was kept from an earlier call, and OpForge "
                  "cannot give it one. Pass it as an argument, or detach it before it is kept");
    }
  }
  return found;
}

bool Tape::Has(In tensor) const {
  return tensor.defined() && HistoryOf(tensor).cell != nullptr &&
         HistoryOf(tensor).cell->tape.lock().get() == this;
}

bool Tape::Overwrites(In tensor) const {
  for (const Step& step : steps_) {
    for (const Slot& output : step.outputs) {
      if (output.cell != nullptr && output.cell == HistoryOf(tensor).cell) return true;
    }
  }
  return false;
}

Tape::Slot Tape::Find(In tensor) const {
  if (!Has(tensor)) return {};
  const View& view = tensor.impl();
  return {HistoryOf(tensor).cell, view.sizes, view.strides, view.offset};
}

Tape::Slot Tape::Add(In tensor) {
  if (!tensor.is_floating_point() && !tensor.is_complex()) return {};
  History& history = HistoryOf(tensor);
  TORCH_CHECK(!history.is_retyped, "OpForge has no gradient for a write to a view of another type");
  if (!Has(tensor)) {
    const int64_t count = tensor.impl().storage->bytes / tensor.element_size();
    history.cell = std::make_shared<Cell>(Cell{weak_from_this(), count, tensor.options()});
  }
  return Find(tensor);
}

void Tape::Watch(In input) { inputs_.push_back(Add(input)); }

void Tape::SetOutputs(at::TensorList outputs) {
  for (In output : outputs) outputs_.push_back(Find(output));
}

void Tape::Record(at::TensorList outputs, at::TensorList inputs, at::TensorList saved,
                  Backward backward) {
  const std::lock_guard lock(mutex_);
  Step& step = steps_.emplace_back();
  for (In input : inputs) step.inputs.push_back(Find(input));
  for (In output : outputs) step.outputs.push_back(Add(output));
  for (In tensor : saved) {
    if (tensor.defined())
      step.versions.emplace_back(tensor.impl().storage, tensor.impl().storage->version);
  }
  step.backward = std::move(backward);
}

bool Tape::Saves(int input) const {
  for (const Step& step : steps_) {
    for (const auto& [storage, version] : step.versions) {
      if (storage->input == input) return true;
    }
  }
  return false;
}

Tensors Tape::Differentiate(const Tensors& arriving) const {
  TORCH_CHECK(arriving.size() == outputs_.size(), outputs_.size(), " gradients are needed, but ",
              arriving.size(), " were given");
  const at::NoGradGuard unrecorded;
  Gradients gradients;
  for (size_t i = 0; i < outputs_.size(); ++i) gradients.Add(outputs_[i], arriving[i]);
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    Tensors taken;
    for (const Slot& output : step->outputs) taken.push_back(gradients.Take(output));
    if (std::none_of(taken.begin(), taken.end(), std::mem_fn(&at::Tensor::defined))) continue;
    for (const auto& [storage, version] : step->versions)
      TORCH_CHECK(storage->version == version,
                  "one of the variables needed for gradient computation has been modified by an "
                  "inplace operation");
    const Tensors passed = step->backward(std::move(taken));
    for (size_t i = 0; i < step->inputs.size(); ++i) gradients.Add(step->inputs[i], passed[i]);
  }
  Tensors results;
  for (const Slot& input : inputs_) results.push_back(gradients.Read(input));
  return results;
}

at::Tensor Record(at::Tensor result, at::TensorList inputs, at::TensorList saved,
                  const Rule& rule) {
  Tape* const tape = Tape::For(inputs);
  if (tape == nullptr) return result;
  Tensors kept;
  std::vector<bool> needs;
  for (In tensor : saved) kept.push_back(tensor.detach());
  for (In input : inputs) needs.push_back(tape->Has(input));
  tape->Record(result, inputs, saved, [kept, needs, rule](Tensors arriving) {
    Tensors gradients(needs.size());
    for (size_t i = 0; i < needs.size(); ++i) {
      // A rule multiplies by the derivative, but a complex gradient needs the derivative's
      // conjugate.
      if (needs[i]) gradients[i] = rule(arriving[0].conj(), kept, i).conj();
    }
    return gradients;
  });
  return result;
}

at::Tensor RecordNoGradient(const char* name, at::Tensor result, at::TensorList inputs) {
  return Record(std::move(result), inputs, {}, [name](In, const Tensors&, size_t) -> at::Tensor {
    AT_ERROR("OpForge has no gradient for ", name,
             ". Compute it inside a torch::autograd::Function");
  });
}

}  // namespace opforge::aten

bool at::Tensor::requires_grad() const {
  using opforge::aten::HistoryOf;
  return defined() && (HistoryOf(*this).cell != nullptr || HistoryOf(*this).is_required);
}
