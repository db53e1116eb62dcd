#include "distributed/worker/transfer_ops.h"

#include "distributed/worker/step.h"
#include "opforge/base/text_tensor.h"
#include "opforge/op.h"

namespace opforge::distributed {
namespace {

const RunningStep& StepOf(OpKernelContext* context) {
  return RunningStep::Find(context->input(0).scalar<int64_t>()());
}

REGISTER_OP("Send")
    .Input("step: int64")
    .Input("tensor: T")
    .Attr("T: type")
    .Attr("task: int")
    .Attr("key: int")
    .SetIsStateful()
    .Doc("Gives a tensor to the Recv with the same key in another task, without waiting for that.");

class SendOp : public OpKernel {
 public:
  explicit SendOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("task", &task_));
    OP_REQUIRES_OK(context, context->GetAttr("key", &key_));
  }

  void Compute(OpKernelContext* context) override {
    OP_REQUIRES_OK(context,
                   StepOf(context).send(task_, key_, detail::ToAbiForm(context->input(1))));
  }

 private:
  int64_t task_ = 0;
  int64_t key_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("Send").Device(DEVICE_CPU), SendOp);

REGISTER_OP("Recv")
    .Input("step: int64")
    .Output("tensor: dtype")
    .Attr("dtype: type")
    .Attr("shape: shape")
    .Attr("key: int")
    .SetIsStateful()
    .SetShapeFn(shape_inference::ExplicitShape)
    .Doc("Waits for the tensor of the Send with the same key.");

class RecvOp : public AsyncOpKernel {
 public:
  explicit RecvOp(OpKernelConstruction* context) : AsyncOpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("key", &key_));
  }

  void ComputeAsync(OpKernelContext* context, DoneCallback done) override {
    StepOf(context).step->Take(key_, [context, done](const Status& status, const Tensor& tensor) {
      OP_REQUIRES_OK_ASYNC(context, status, done);
      context->set_output(0, tensor);
      done();
    });
  }

 private:
  int64_t key_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("Recv").Device(DEVICE_CPU), RecvOp);

}  // namespace

const OF_Manifest* TransferOps() { return &detail::manifest; }

}  // namespace opforge::distributed
