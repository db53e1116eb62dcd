// One step of an optimiser, applied to a variable in place.

#include <algorithm>
#include <cmath>
#include <limits>

#include "opforge/op.h"
#include "plugins/standard/elementwise.h"
#include "plugins/standard/variable.h"

namespace opforge::standard {
namespace {

// Reads a call's arguments as T, and loops over their elements.
template <typename T>
class Update {
 public:
  Update(OpKernelContext* context, int gradient)
      : context_(context), gradient_(context->input(gradient)) {}

  const T* Gradient() const { return gradient_.flat<T>().data(); }
  Computed<T> Scalar(int index) const { return context_->input(index).scalar<T>()(); }

  T* Variable(int index, std::string_view name) const {
    const Status status = CheckUpdate(context_, index, name, gradient_);
    if (!status.ok()) throw Error(status);
    return context_->mutable_input(index).flat<T>().data();
  }

  // Fixed blocks, so that an element meets the same instructions with any number of threads.
  template <typename Step>
  void ForEach(double cycles, Step step) const {
    constexpr int64_t kBlock = 1024;
    const int64_t count = gradient_.NumElements();
    const auto cost = static_cast<int64_t>(TunedCycles<T>(cycles) * kBlock);
    context_->ParallelFor(DivideUp(count, kBlock), cost, [=](int64_t first, int64_t last) {
      const int64_t begin = first * kBlock, end = std::min(count, last * kBlock);
      Tuned<T>([=] {
        const Step local = step;
#pragma omp simd
        for (int64_t i = begin; i < end; ++i) local(i);
      });
    });
  }

 private:
  OpKernelContext* context_;
  const Tensor& gradient_;
};

// A running mean of gradients that stay zero would decay into the subnormal numbers and stick
// there, where many CPUs are a hundred times slower.
template <typename Real>
Real FlushTiny(Real value) {
  return std::fabs(value) < std::numeric_limits<Real>::min() ? 0 : value;
}

template <typename Rule>
class OptimizerOp : public OpKernel {
 public:
  explicit OptimizerOp(OpKernelConstruction* context) : OpKernel(context) {
    if (!context->HasAttr("use_nesterov")) return;
    OP_REQUIRES_OK(context, context->GetAttr("use_nesterov", &nesterov_));
  }

  void Compute(OpKernelContext* context) override {
    Floats::Visit(input_type(0), [&](auto zero) {
      const Update<decltype(zero)> update(context, Rule::kGradient);
      // A test of the flag inside a rule's loop would keep that from being vectorised.
      nesterov_ ? Rule::template Apply<true>(update) : Rule::template Apply<false>(update);
    });
    context->forward_ref_input_to_ref_output(0, 0);
  }

 private:
  bool nesterov_ = false;
};

#define OPFORGE_REGISTER_OPTIMIZER(op, Rule)                                                  \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU).WritesAllOutputs(), OptimizerOp<Rule>); \
  REGISTER_OP(op)                                                                             \
      .Input("var: Ref(T)")                                                                   \
      .Output("out: Ref(T)")                                                                  \
      .Attr(Floats::Attr("T"))                                                                \
      .Attr(kUseLockingAttr)

struct GradientDescent {
  static constexpr int kGradient = 2;

  template <bool kNesterov, typename T>
  static void Apply(const Update<T>& update) {
    T* var = update.Variable(0, "var");
    const T* delta = update.Gradient();
    const auto alpha = update.Scalar(1);
    update.ForEach(3, [=](int64_t i) { var[i] = var[i] - alpha * delta[i]; });
  }
};

OPFORGE_REGISTER_OPTIMIZER("ApplyGradientDescent", GradientDescent)
    .Input("alpha: T[]")
    .Input("delta: T")
    .SetShapeFn([](InferenceContext* c) {
      return UpdateShape(c, {0, 2});
    })
    .Doc("Takes a step of gradient descent: var -= alpha * delta.");

struct Momentum {
  static constexpr int kGradient = 3;

  template <bool kNesterov, typename T>
  static void Apply(const Update<T>& update) {
    T* var = update.Variable(0, "var");
    T* accum = update.Variable(1, "accum");
    const T* grad = update.Gradient();
    const auto lr = update.Scalar(2), momentum = update.Scalar(4);
    update.ForEach(5, [=](int64_t i) {
      const Computed<T> g = grad[i], velocity = FlushTiny(accum[i] * momentum + g);
      accum[i] = velocity;
      var[i] = var[i] - lr * (kNesterov ? g + momentum * velocity : velocity);
    });
  }
};

OPFORGE_REGISTER_OPTIMIZER("ApplyMomentum", Momentum)
    .Input("accum: Ref(T)")
    .Input("lr: T[]")
    .Input("grad: T")
    .Input("momentum: T[]")
    .Attr("use_nesterov: bool = false")
    .SetShapeFn([](InferenceContext* c) {
      return UpdateShape(c, {0, 1, 3});
    })
    .Doc(R"doc(
Takes a step of gradient descent with momentum.

    accum = accum * momentum + grad
    var -= lr * accum

use_nesterov: Whether the step is lr * (grad + momentum * accum).
)doc");

struct Adam {
  static constexpr int kGradient = 9;

  template <bool kNesterov, typename T>
  static void Apply(const Update<T>& update) {
    T* var = update.Variable(0, "var");
    T* m = update.Variable(1, "m");
    T* v = update.Variable(2, "v");
    const T* grad = update.Gradient();
    const auto rate = update.Scalar(5) * std::sqrt(1 - update.Scalar(4)) / (1 - update.Scalar(3));
    const auto beta1 = update.Scalar(6), beta2 = update.Scalar(7), epsilon = update.Scalar(8);
    update.ForEach(16, [=](int64_t i) {
      const Computed<T> g = grad[i];
      const auto mean = FlushTiny(m[i] + (g - m[i]) * (1 - beta1));
      const auto square = FlushTiny(v[i] + (g * g - v[i]) * (1 - beta2));
      m[i] = mean;
      v[i] = square;
      const auto direction = kNesterov ? g * (1 - beta1) + beta1 * mean : mean;
      var[i] = var[i] - rate * direction / (std::sqrt(square) + epsilon);
    });
  }
};

OPFORGE_REGISTER_OPTIMIZER("ApplyAdam", Adam)
    .Input("m: Ref(T)")
    .Input("v: Ref(T)")
    .Input("beta1_power: T[]")
    .Input("beta2_power: T[]")
    .Input("lr: T[]")
    .Input("beta1: T[]")
    .Input("beta2: T[]")
    .Input("epsilon: T[]")
    .Input("grad: T")
    .Attr("use_nesterov: bool = false")
    .SetShapeFn([](InferenceContext* c) {
      return UpdateShape(c, {0, 1, 2, 9});
    })
    .Doc(R"doc(
Takes a step of Adam.

    m = beta1 * m + (1 - beta1) * grad
    v = beta2 * v + (1 - beta2) * grad * grad
    var -= lr * sqrt(1 - beta2_power) / (1 - beta1_power) * m / (sqrt(v) + epsilon)

beta1_power: beta1 to the power of the step's number, which starts at 1.
beta2_power: The same for beta2.
use_nesterov: Whether the step takes beta1 * m + (1 - beta1) * grad in place of m.
)doc");

}  // namespace
}  // namespace opforge::standard
