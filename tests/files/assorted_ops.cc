// Ops with all that a file or a trace has to carry: each kind of attr, lists, and a late answer.

#include <chrono>
#include <thread>

#include "opforge/op.h"

namespace opforge {
namespace {

REGISTER_OP("FileAttrs")
    .Input("same: N * T")
    .Input("mixed: types")
    .Output("first: float")
    .Output("second: float")
    .Attr("N: int")
    .Attr("T: type")
    .Attr("types: list(type)")
    .Attr("i: int")
    .Attr("f: float")
    .Attr("b: bool")
    .Attr("s: string")
    .Attr("shape: shape")
    .Attr("ints: list(int)")
    .Attr("floats: list(float)")
    .Attr("bools: list(bool)")
    .Attr("strings: list(string)")
    .Attr("shapes: list(shape)")
    .Attr("tensors: list(tensor)")
    .Attr("none: list(string)");

REGISTER_OP("FileSplit").Output("parts: N * float").Attr("N: int");

REGISTER_OP("FileNap").Output("y: float").SetIsStateful();
REGISTER_OP("FileLater").Output("y: float").SetIsStateful();

void Nap(OpKernelContext* context) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Tensor* y = nullptr;
  OP_REQUIRES_OK(context, context->allocate_output(0, {}, &y));
  y->scalar<float>()() = 1;
}

class NapOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override { Nap(context); }
};

class LaterOp : public AsyncOpKernel {
 public:
  using AsyncOpKernel::AsyncOpKernel;
  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    std::thread([context, done] {
      Nap(context);
      done();
    }).detach();
  }
};

REGISTER_KERNEL_BUILDER(Name("FileNap").Device(DEVICE_CPU), NapOp);
REGISTER_KERNEL_BUILDER(Name("FileLater").Device(DEVICE_CPU), LaterOp);

}  // namespace
}  // namespace opforge
