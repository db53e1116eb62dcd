// An op whose kernels and derivatives are written by hand, with a companion op for its gradient.

#include <cmath>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("SoftCap")
    .Attr("T: {float, double}")
    .Attr("cap: float = 1")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .Doc("Gives cap * tanh(x / cap), which follows x until it nears the cap.");

REGISTER_OP("SoftCapGrad")
    .Attr("T: {float, double}")
    .Attr("cap: float = 1")
    .Input("x: T[...]")
    .Input("grad_y: T[...]")
    .Output("grad_x: T[...]")
    .Doc("The gradient of SoftCap.");

REGISTER_OP_GRADIENT("SoftCap", GradientOp("SoftCapGrad"));

// The op works element by element, so the same product with its slope serves forward mode.
REGISTER_OP_TANGENT("SoftCap", [](TangentContext* c) {
  return c->CompanionOp("SoftCapGrad", {c->input(0), c->tangent()});
});

template <typename T>
class SoftCapOp : public OpKernel {
 public:
  explicit SoftCapOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("cap", &cap_));
    OP_REQUIRES(context, cap_ > 0, errors::InvalidArgument("cap must be positive, but is ", cap_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<T>();
    const auto y = output->flat<T>();
    for (int64 i = 0; i < x.size(); ++i) y(i) = cap_ * std::tanh(x(i) / cap_);
  }

 protected:
  T cap_ = 1;
};

template <typename T>
class SoftCapGradOp : public SoftCapOp<T> {
 public:
  using SoftCapOp<T>::SoftCapOp;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<T>();
    const auto grad_y = context->input(1).flat<T>();
    const auto grad_x = output->flat<T>();
    for (int64 i = 0; i < x.size(); ++i) {
      const T ratio = std::tanh(x(i) / this->cap_);
      grad_x(i) = grad_y(i) * (1 - ratio * ratio);
    }
  }
};

#define REGISTER_KERNELS(T)                                                              \
  REGISTER_KERNEL_BUILDER(Name("SoftCap").Device(DEVICE_CPU).TypeConstraint<T>("T"),     \
                          SoftCapOp<T>);                                                 \
  REGISTER_KERNEL_BUILDER(Name("SoftCapGrad").Device(DEVICE_CPU).TypeConstraint<T>("T"), \
                          SoftCapGradOp<T>)

REGISTER_KERNELS(float);
REGISTER_KERNELS(double);
