// The ops that change a variable in place.

#include <cmath>

#include "plugins/cuda/kernels/map.h"

namespace opforge::cuda {
namespace {

// Reads a call's arguments as T. Scalars stay on the device, so that a step never waits for it.
template <typename T>
class Update {
 public:
  Update(OpKernelContext* context, int gradient)
      : context_(context), gradient_(context->input(gradient)) {}

  const T* Input(int index) const { return context_->input(index).flat<T>().data(); }

  T* Variable(int index, std::string_view name) const {
    Require(standard::CheckUpdate(context_, index, name, gradient_));
    return context_->mutable_input(index).flat<T>().data();
  }

  template <typename Body, typename... Args>
  void Run(Body body, Args... arguments) const {
    Require(Launch(context_, gradient_.NumElements(), body, arguments...));
    context_->forward_ref_input_to_ref_output(0, 0);
  }

 private:
  OpKernelContext* context_;
  const Tensor& gradient_;
};

template <typename Combine>
struct AssignUpdate {
  using Types = Numbers;
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, T* ref, const T* value) const {
    ref[i] = Combine()(ref[i], value[i]);
  }
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Update<T> update(context, 1);
    update.Run(AssignUpdate(), update.Variable(0, "ref"), update.Input(1));
  }
};

OPFORGE_REGISTER_GPU(Name("AssignAdd"), AssignUpdate<Plus>);
OPFORGE_REGISTER_GPU(Name("AssignSub"), AssignUpdate<Minus>);

struct GradientDescent {
  using Types = Floats;
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, T* var, const T* alpha, const T* delta) const {
    var[i] -= *alpha * delta[i];
  }
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Update<T> update(context, 2);
    update.Run(GradientDescent(), update.Variable(0, "var"), update.Input(1), update.Input(2));
  }
};

OPFORGE_REGISTER_GPU(Name("ApplyGradientDescent"), GradientDescent);

struct Momentum {
  using Types = Floats;
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, T* var, T* accum, const T* lr, const T* grad,
                                      const T* momentum) const {
    const T velocity = accum[i] = accum[i] * *momentum + grad[i];
    var[i] -= *lr * (nesterov ? grad[i] + *momentum * velocity : velocity);
  }
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Update<T> update(context, 3);
    T* var = update.Variable(0, "var");
    update.Run(Momentum{Attr<bool>(context, "use_nesterov")}, var, update.Variable(1, "accum"),
               update.Input(2), update.Input(3), update.Input(4));
  }

  bool nesterov;
};

OPFORGE_REGISTER_GPU(Name("ApplyMomentum"), Momentum);

struct Adam {
  using Types = Floats;
  template <typename T>
  OPFORGE_HOST_DEVICE void operator()(int64_t i, T* var, T* m, T* v, const T* beta1_power,
                                      const T* beta2_power, const T* lr, const T* beta1,
                                      const T* beta2, const T* epsilon, const T* grad) const {
    const T g = grad[i], rate = *lr * std::sqrt(1 - *beta2_power) / (1 - *beta1_power);
    const T mean = m[i] += (g - m[i]) * (1 - *beta1);
    const T square = v[i] += (g * g - v[i]) * (1 - *beta2);
    const T direction = nesterov ? g * (1 - *beta1) + *beta1 * mean : mean;
    var[i] -= rate * direction / (std::sqrt(square) + *epsilon);
  }
  template <typename T>
  static void Compute(OpKernelContext* context) {
    const Update<T> update(context, 9);
    T* var = update.Variable(0, "var");
    T* m = update.Variable(1, "m");
    update.Run(Adam{Attr<bool>(context, "use_nesterov")}, var, m, update.Variable(2, "v"),
               update.Input(3), update.Input(4), update.Input(5), update.Input(6), update.Input(7),
               update.Input(8), update.Input(9));
  }

  bool nesterov;
};

OPFORGE_REGISTER_GPU(Name("ApplyAdam"), Adam);

}  // namespace
}  // namespace opforge::cuda
