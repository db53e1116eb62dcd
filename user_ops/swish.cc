// An op with a gradient: an activation function, and a companion op that computes its gradient.

#include <cmath>

#include "opforge/op.h"

using namespace opforge;

REGISTER_OP("Swish")
    .Attr("T: {float, double}")
    .Attr("beta: float = 1")
    .Input("x: T[...]")
    .Output("y: T[...]")
    .Doc("Gives x * sigmoid(beta * x).");

REGISTER_OP("SwishGrad")
    .Attr("T: {float, double}")
    .Attr("beta: float = 1")
    .Input("x: T[...]")
    .Input("grad_y: T[...]")
    .Output("grad_x: T[...]")
    .Doc("The gradient of Swish.");

REGISTER_OP_GRADIENT("Swish", GradientOp("SwishGrad"));

template <typename T>
class SwishOp : public OpKernel {
 public:
  explicit SwishOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("beta", &beta_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<T>();
    const auto y = output->flat<T>();
    for (int64 i = 0; i < x.size(); ++i) y(i) = x(i) * Gate(x(i));
  }

 protected:
  T Gate(T x) const { return 1 / (1 + std::exp(-beta_ * x)); }

  T beta_ = 1;
};

template <typename T>
class SwishGradOp : public SwishOp<T> {
 public:
  using SwishOp<T>::SwishOp;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<T>();
    const auto grad_y = context->input(1).flat<T>();
    const auto grad_x = output->flat<T>();
    for (int64 i = 0; i < x.size(); ++i) {
      const T gate = this->Gate(x(i));
      grad_x(i) = grad_y(i) * gate * (1 + this->beta_ * x(i) * (1 - gate));
    }
  }
};

#define REGISTER_KERNELS(T)                                                                     \
  REGISTER_KERNEL_BUILDER(Name("Swish").Device(DEVICE_CPU).TypeConstraint<T>("T"), SwishOp<T>); \
  REGISTER_KERNEL_BUILDER(Name("SwishGrad").Device(DEVICE_CPU).TypeConstraint<T>("T"),          \
                          SwishGradOp<T>)

REGISTER_KERNELS(float);
REGISTER_KERNELS(double);
