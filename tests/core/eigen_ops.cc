// An op on opforge/eigen.h, which uses its device from inside a parallel loop too.

#undef NDEBUG  // As `opforge build` compiles: with Eigen's own assertions.

#include <stdexcept>

#include "opforge/eigen.h"

namespace {

using namespace opforge;

REGISTER_OP("RowsPlusOne").Attr("nested: bool").Input("x: float[R, C]").Output("y: float[R, C]");

class RowsPlusOneOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    bool nested = false;
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, GetAttr("nested", &nested));
    OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    const EigenDevice device(context);
    const auto add = [&](int64 begin, int64 end) {
      const Tensor x = context->input(0).Slice(begin, end);
      AsEigen(y->Slice(begin, end).flat<float>()).device(*device) = AsEigen(x.flat<float>()) + 1.f;
    };
    nested ? context->ParallelFor(context->dim("R"), 1 << 20, add) : add(0, context->dim("R"));
  }
};

REGISTER_KERNEL_BUILDER(Name("RowsPlusOne").Device(DEVICE_CPU), RowsPlusOneOp);

REGISTER_OP("ThrowInEigen");

class ThrowInEigenOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    EigenDevice(context)->parallelFor(1 << 20, Eigen::TensorOpCost(0, 0, 1000),
                                      [](auto, auto) { throw std::runtime_error("halfway"); });
  }
};

REGISTER_KERNEL_BUILDER(Name("ThrowInEigen").Device(DEVICE_CPU), ThrowInEigenOp);

}  // namespace
