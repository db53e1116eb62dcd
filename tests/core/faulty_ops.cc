// Ops that go wrong in the way that their attr "fault" names.

#include <stdexcept>

#include "opforge/op.h"

namespace {

using namespace opforge;

void ThrowIf(const string& fault, const string& place) {
  if (fault == place + " throws") throw std::runtime_error("boom");
  if (fault == place + " throws an int") throw 42;
}

REGISTER_OP("Faulty")
    .Attr("fault: string")
    .Attr("big: int = 3000000000")
    .Input("x: int32")
    .Input("w: int32")
    .Output("y: int32")
    .SetShapeFn([](InferenceContext* c) {
      string fault;
      OPFORGE_RETURN_IF_ERROR(c->GetAttr("fault", &fault));
      ThrowIf(fault, "shape function");
      ShapeHandle shape;
      if (fault == "dimension 2") c->Dim(c->input(0), 2);
      if (fault == "shape of input 5") c->input(5);
      if (fault == "shape of output 1") c->set_output(1, c->Scalar());
      if (fault == "negative dimension") c->Vector(-2);
      if (fault == "dropped shape status") {
        c->WithRank(c->input(0), 7, &shape).IgnoreError();
        c->Dim(shape, 0);
      }
      return OkStatus();
    });

class FaultyOp : public OpKernel {
 public:
  explicit FaultyOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("fault", &fault_));
    ThrowIf(fault_, "constructor");
    int32 narrow = 0;
    if (fault_ == "narrow attr") OP_REQUIRES_OK(context, context->GetAttr("big", &narrow));
    if (fault_ == "attr of another kind")
      OP_REQUIRES_OK(context, context->GetAttr("fault", &narrow));
    if (fault_ == "unknown attr") OP_REQUIRES_OK(context, context->GetAttr("bigg", &narrow));
  }

  void Compute(OpKernelContext* context) override {
    ThrowIf(fault_, "Compute");
    context->ParallelFor(64, 1 << 20,
                         [&](int64, int64 end) { ThrowIf(end == 64 ? fault_ : "", "loop"); });
    const Tensor& x = context->input(0);
    Tensor* y = nullptr;
    if (fault_ == "no output") return;
    if (fault_ == "flat<float>") x.flat<float>();
    if (fault_ == "matrix") x.matrix<int32>();
    if (fault_ == "scalar") x.scalar<int32>();
    if (fault_ == "shaped") x.shaped<int32, 2>({5, 5});
    if (fault_ == "input 5") context->input(5);
    if (fault_ == "dim_size 3") x.dim_size(3);
    if (fault_ == "slice") x.Slice(1, 9);
    if (fault_ == "named dim") context->dim("B");
    if (fault_ == "not a ref") context->replace_ref_input(0, x);
    if (fault_ == "negative") OP_REQUIRES_OK(context, context->allocate_output(0, {2, -3}, &y));
    if (fault_ == "overflow")
      OP_REQUIRES_OK(context, context->allocate_output(0, {1L << 40, 1L << 40}, &y));
    if (fault_ == "huge") OP_REQUIRES_OK(context, context->allocate_output(0, {1L << 50}, &y));
    if (fault_ == "huge temp") Tensor(DT_FLOAT, {1L << 60});
    if (fault_ == "no shape") OP_REQUIRES_OK(context, context->allocate_output(0, &y));
    if (fault_ == "output 1") OP_REQUIRES_OK(context, context->allocate_output(1, {}, &y));
    if (fault_ == "wrong type") return context->set_output(0, Tensor(DT_FLOAT, {2}));
    if (fault_ == "dropped status") {
      context->allocate_output(0, {-1}, &y).IgnoreError();
      y->flat<int32>()(0) = 1;
    }
    context->set_output(0, x);
    if (fault_ == "twice") OP_REQUIRES_OK(context, context->allocate_output(0, {}, &y));
  }

 private:
  string fault_;
};

REGISTER_KERNEL_BUILDER(Name("Faulty").Device(DEVICE_CPU), FaultyOp);

// Its kernel contradicts its spec, by allocating or by passing its input on.
REGISTER_OP("BreaksItsSpec").Attr("allocate: bool").Input("x: int32[N]").Output("y: int32[N + 1]");

class BreaksItsSpecOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    bool allocate = false;
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, GetAttr("allocate", &allocate));
    if (allocate)
      OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &y));
    context->set_output(0, context->input(0));
  }
};

REGISTER_KERNEL_BUILDER(Name("BreaksItsSpec").Device(DEVICE_CPU), BreaksItsSpecOp);

}  // namespace
