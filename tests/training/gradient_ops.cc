// Ops whose gradients take each of the forms that the SDK has, and go wrong in each way that it
// must catch. Those that are only differentiated have no kernel.

#include <stdexcept>

#include "opforge/op.h"

using namespace opforge;

namespace {

class CubeOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, &output));
    const auto x = context->input(0).flat<double>();
    for (int64 i = 0; i < x.size(); ++i) output->flat<double>()(i) = x(i) * x(i) * x(i);
  }
};

}  // namespace

#define REGISTER_CUBE(op)                                           \
  REGISTER_OP(op).Input("x: double[...]").Output("y: double[...]"); \
  REGISTER_KERNEL_BUILDER(Name(op).Device(DEVICE_CPU), CubeOp)

REGISTER_CUBE("Cube");
REGISTER_OP_GRADIENT("Cube",
                     [](GradientContext* c) { return 3 * c->input(0) * c->input(0) * c->grad(); });

REGISTER_CUBE("BareCube");

REGISTER_CUBE("OpaqueCube");
REGISTER_OP_NO_GRADIENT("OpaqueCube");

// Its companion is a standard op, which takes the gradient and the output, in that order.
REGISTER_CUBE("GatedCube");
REGISTER_OP_GRADIENT("GatedCube", GradientOp("ReluGrad", "grad(y), y"));

REGISTER_OP("TooFew").Input("x: N * double[...]").Output("y: double[...]").Attr("N: int");
REGISTER_OP_GRADIENT("TooFew", [](GradientContext* c) { return Gradients(3, c->grad()); });

#define REGISTER_WRONG(op, ...)                                     \
  REGISTER_OP(op).Input("x: double[...]").Output("y: double[...]"); \
  REGISTER_OP_GRADIENT(op, __VA_ARGS__)

REGISTER_WRONG("WrongShape", [](GradientContext* c) { return c->Scalar(1, DT_DOUBLE); });
REGISTER_WRONG("WrongType", [](GradientContext* c) {
  return c->Op("Cast", {c->grad()}, {{"DstT", DT_FLOAT}});
});
REGISTER_WRONG("WrongInput", [](GradientContext* c) { return c->input(5); });
REGISTER_WRONG("WrongCompanion", GradientOp("Cubee"));
REGISTER_WRONG("WrongArgument", GradientOp("Mul", "x, grad(z)"));
REGISTER_WRONG("Throwing", [](GradientContext*) -> Value { throw std::runtime_error("no luck"); });
