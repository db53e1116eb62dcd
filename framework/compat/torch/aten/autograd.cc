// Recording a call of torch::autograd::Function on the tape.

#include <algorithm>
#include <functional>

#include "framework/compat/torch/aten/call_scope.h"
#include "framework/compat/torch/aten/tape.h"

namespace opforge::aten {
namespace {

bool Contains(const Tensors& list, In tensor) {
  return std::any_of(list.begin(), list.end(), [&](In other) { return other.is_same(tensor); });
}

}  // namespace

Application::Application()
    : was_recording_(at::GradMode::is_enabled()), context_(std::make_shared<Context>()) {
  at::GradMode::set_enabled(false);
}

Application::~Application() { at::GradMode::set_enabled(was_recording_); }

void Application::Add(In argument) {
  arguments_.push_back(argument);
  if (argument.defined())
    context_->needs_.push_back(was_recording_ && argument.requires_grad() ? 1 : 0);
}

void Application::Finish(at::Tensor* outputs, size_t count, Backward backward) {
  for (In changed : context_->dirty_) BeginWrite(changed);
  at::GradMode::set_enabled(was_recording_);
  Tape* const tape = Tape::For(arguments_);
  if (tape == nullptr) return;

  at::GradMode::set_enabled(false);
  Tensors recorded(count), like(count);
  for (size_t i = 0; i < count; ++i) {
    at::Tensor& output = outputs[i];
    if (!output.defined()) continue;
    like[i] = at::empty(output.sizes(), output.options().device(at::kMeta));
    if (Contains(context_->constant_, output)) {
      output = output.detach();
      continue;
    }
    // A gradient belongs to a storage, so an output that shares its storage with an input or with
    // another output is copied.
    const auto is_shared = [&](In other) { return other.is_alias_of(output); };
    const bool is_own = std::none_of(arguments_.begin(), arguments_.end(), is_shared) &&
                        std::none_of(outputs, outputs + i, is_shared) &&
                        output.is_non_overlapping_and_dense() && output.impl().history == nullptr;
    if (!is_own && !Contains(context_->dirty_, output)) output = output.clone();
    recorded[i] = output;
  }

  Tensors saved = context_->saved_;
  for (const auto& [key, value] : context_->saved_data) {
    if (value.isTensor()) saved.push_back(value.toTensor());
  }
  context_->dirty_.clear(), context_->constant_.clear();
  const at::Device device = CallScope::Current()->device();
  tape->Record(
      recorded, arguments_, saved,
      [context = context_, like, device, backward, wanted = arguments_.size()](Tensors arriving) {
        for (size_t i = 0; i < like.size() && context->materializes_; ++i) {
          if (like[i].defined() && !arriving[i].defined())
            arriving[i] = at::zeros_like(like[i], device);
        }
        Tensors gradients = backward(context.get(), std::move(arriving));
        while (gradients.size() > wanted && !gradients.back().defined()) gradients.pop_back();
        TORCH_CHECK(gradients.size() == wanted,
                    "backward returned an incorrect number of gradients (expected ", wanted,
                    ", got ", gradients.size(), ")");
        return gradients;
      });
}

}  // namespace opforge::aten

namespace torch::autograd {

bool any_variable_requires_grad(const variable_list& tensors) {
  return std::any_of(tensors.begin(), tensors.end(), std::mem_fn(&Tensor::requires_grad));
}

void increment_version(const Tensor& tensor) { opforge::aten::BeginWrite(tensor); }

}  // namespace torch::autograd
