// One op in several versions. With -DOFFSET=value it has one more attr, which has that default.

#include "opforge/op.h"

namespace opforge {
namespace {

#define TEXT_OF(value) #value
#define OFFSET_ATTR(value) "offset: float = " TEXT_OF(value)

REGISTER_OP("FileScale")
    .Input("x: float")
    .Output("y: float")
    .Attr("factor: float = 2")
#ifdef OFFSET
    .Attr(OFFSET_ATTR(OFFSET))
#endif
    .SetShapeFn(shape_inference::UnchangedShape);

class FileScaleOp : public OpKernel {
 public:
  explicit FileScaleOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("factor", &factor_));
#ifdef OFFSET
    OP_REQUIRES_OK(context, context->GetAttr("offset", &offset_));
#endif
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& x = context->input(0);
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    for (int64_t i = 0; i < x.NumElements(); ++i)
      y->flat<float>()(i) = x.flat<float>()(i) * factor_ + offset_;
  }

 private:
  float factor_ = 0;
  float offset_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("FileScale").Device(DEVICE_CPU), FileScaleOp);

}  // namespace
}  // namespace opforge
