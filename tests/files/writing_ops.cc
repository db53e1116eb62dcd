// Ported ops that add to the first element of a resource variable, and give its new value.

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"

using namespace tensorflow;

REGISTER_OP("FileBump")
    .Input("table: resource")
    .Input("by: float")
    .Output("first: float")
    .SetIsStateful();
REGISTER_OP("FileBumpLater")
    .Input("table: resource")
    .Input("by: float")
    .Output("first: float")
    .SetIsStateful();

// Calls `done` while it holds the variable's lock, as a kernel may.
template <typename Done>
void Bump(OpKernelContext* context, Done done) {
  core::RefCountPtr<Var> variable;
  OP_REQUIRES_OK_ASYNC(context, LookupResource(context, HandleFromInput(context, 0), &variable),
                       done);
  const mutex_lock lock(*variable->mu());
  Tensor* first = nullptr;
  OP_REQUIRES_OK_ASYNC(context, context->allocate_output(0, TensorShape(), &first), done);
  first->scalar<float>()() = variable->tensor()->flat<float>()(0) +=
      context->input(1).scalar<float>()();
  done();
}

class FileBumpOp : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    Bump(context, [] {});
  }
};

class FileBumpLaterOp : public AsyncOpKernel {
 public:
  using AsyncOpKernel::AsyncOpKernel;
  void ComputeAsync(OpKernelContext* context, DoneCallback done) override { Bump(context, done); }
};

REGISTER_KERNEL_BUILDER(Name("FileBump").Device(DEVICE_CPU), FileBumpOp);
REGISTER_KERNEL_BUILDER(Name("FileBumpLater").Device(DEVICE_CPU), FileBumpLaterOp);
