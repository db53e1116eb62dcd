// An op that reads a resource variable. This one source builds for TensorFlow and for OpForge.

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/resource_mgr.h"
#include "tensorflow/core/framework/resource_var.h"
#include "tensorflow/core/framework/shape_inference.h"

using namespace tensorflow;

REGISTER_OP("FileLookup")
    .Input("table: resource")
    .Input("ids: int32")
    .Output("found: bool")
    .Output("values: float")
    .Attr("missing: float = 0")
    .SetShapeFn([](shape_inference::InferenceContext* c) {
      c->set_output(0, c->input(1));
      c->set_output(1, c->input(1));
      return OkStatus();
    });

class FileLookupOp : public OpKernel {
 public:
  explicit FileLookupOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("missing", &missing_));
  }

  void Compute(OpKernelContext* context) override {
    core::RefCountPtr<Var> variable;
    OP_REQUIRES_OK(context, LookupResource(context, HandleFromInput(context, 0), &variable));
    const tf_shared_lock lock(*variable->mu());
    OP_REQUIRES(context, variable->is_initialized, errors::FailedPrecondition("it has no value"));
    const auto table = variable->tensor()->flat<float>();
    const auto ids = context->input(1).flat<int32>();

    Tensor *found = nullptr, *values = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(1).shape(), &found));
    OP_REQUIRES_OK(context, context->allocate_output(1, context->input(1).shape(), &values));
    for (int64_t i = 0; i < ids.size(); ++i) {
      found->flat<bool>()(i) = ids(i) >= 0 && ids(i) < table.size();
      values->flat<float>()(i) = found->flat<bool>()(i) ? table(ids(i)) : missing_;
    }
  }

 private:
  float missing_ = 0;
};

REGISTER_KERNEL_BUILDER(Name("FileLookup").Device(DEVICE_CPU), FileLookupOp);
