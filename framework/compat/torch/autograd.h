// torch::autograd::Function, and the guards that turn the recording of gradients off and on.

#ifndef OPFORGE_COMPAT_TORCH_AUTOGRAD_H_
#define OPFORGE_COMPAT_TORCH_AUTOGRAD_H_

#include <string>
#include <unordered_map>
#include <vector>

#include "opforge/compat/torch/value.h"

namespace opforge::aten {
class Application;
}

namespace at {

struct GradMode {
  static bool is_enabled();
  static void set_enabled(bool is_enabled);
};

class AutoGradMode {
 public:
  explicit AutoGradMode(bool is_enabled) { GradMode::set_enabled(is_enabled); }
  AutoGradMode(const AutoGradMode&) = delete;
  ~AutoGradMode() { GradMode::set_enabled(was_enabled_); }

 private:
  const bool was_enabled_ = GradMode::is_enabled();
};

struct NoGradGuard : AutoGradMode {
  explicit NoGradGuard(bool is_active = true)
      : AutoGradMode(!is_active && GradMode::is_enabled()) {}
};
using AutoDispatchBelowADInplaceOrView = NoGradGuard;
using AutoDispatchBelowAutograd = NoGradGuard;
using AutoNonVariableTypeMode = NoGradGuard;
using InferenceMode = NoGradGuard;

}  // namespace at

namespace torch::autograd {

using Variable = at::Tensor;
inline Variable make_variable(const at::Tensor& tensor) { return tensor.detach(); }
using variable_list = std::vector<Variable>;
using tensor_list = variable_list;
using at::AutoGradMode;
using at::GradMode;

class AutogradContext {
 public:
  std::unordered_map<std::string, at::IValue> saved_data;

  void save_for_backward(variable_list tensors) { saved_ = std::move(tensors); }
  variable_list get_saved_variables() const { return saved_; }
  void mark_dirty(const variable_list& inputs) { dirty_ = inputs; }
  void mark_non_differentiable(const variable_list& outputs) { constant_ = outputs; }
  void set_materialize_grads(bool value) { materializes_ = value; }
  // The index counts only the arguments that are tensors.
  bool needs_input_grad(size_t index) const { return needs_.at(index) != 0; }

 private:
  friend class opforge::aten::Application;

  variable_list saved_, dirty_, constant_;
  std::vector<char> needs_;
  bool materializes_ = true;
};

bool any_variable_requires_grad(const variable_list& tensors);
// Notes a write to the tensor, so that a backward pass that saved the tensor earlier fails.
void increment_version(const at::Tensor& tensor);

}  // namespace torch::autograd

namespace opforge::aten {

// One call of Function::apply. The operations that `forward` runs are not recorded on the tape.
class Application {
 public:
  using Context = torch::autograd::AutogradContext;
  using Tensors = std::vector<at::Tensor>;
  using Backward = Tensors (*)(Context* context, Tensors gradients);

  Application();
  ~Application();

  Context* context() const { return context_.get(); }

  void Add(const at::Tensor& argument);
  void Add(const std::optional<at::Tensor>& argument) { Add(argument.value_or(at::Tensor())); }
  void Add(at::TensorList arguments) {
    for (const at::Tensor& argument : arguments) Add(argument);
  }
  template <typename T>
  void Add(const T& /*argument*/) {
    Add(at::Tensor());
  }

  // Records `backward` as the gradient function of the outputs. May replace outputs with copies.
  void Finish(at::Tensor* outputs, size_t count, Backward backward);
  void Finish(at::Tensor& output, Backward backward) { Finish(&output, 1, backward); }
  void Finish(Tensors& outputs, Backward backward) {
    Finish(outputs.data(), outputs.size(), backward);
  }

 private:
  const bool was_recording_;
  std::shared_ptr<Context> context_;
  Tensors arguments_;
};

}  // namespace opforge::aten

namespace torch::autograd {

template <typename Derived>
struct Function {
  template <typename... Args>
  static auto apply(Args&&... args) {
    opforge::aten::Application application;
    (application.Add(args), ...);
    auto outputs = Derived::forward(application.context(), std::forward<Args>(args)...);
    application.Finish(outputs, [](AutogradContext* context, variable_list gradients) {
      return variable_list(Derived::backward(context, gradients));
    });
    return outputs;
  }
};

}  // namespace torch::autograd

#endif  // OPFORGE_COMPAT_TORCH_AUTOGRAD_H_
