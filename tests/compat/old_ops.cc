// Ops with the habits of TensorFlow's first years.

// Eigen comes first, and without EIGEN_USE_THREADS.
#include <unsupported/Eigen/CXX11/Tensor>

namespace tensorflow {
class OpKernelContext;
class Tensor;
}  // namespace tensorflow

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace std;
using namespace tensorflow;

REGISTER_OP("Old")
    .Input("x : float32")
    .Input("words:string")
    .Output("y: float32")
    .Output("lengths: int64")
    .Attr("stepSize: float = 1.")
    .SetShapeFn([](::tensorflow::shape_inference::InferenceContext* c) {
      shape_inference::ShapeHandle x;
      c->WithRank(c->input(0), 1, &x);
      c->input(2);  // There is none, and nothing is done with it.
      c->set_output(0, x);
      return Status::OK();
    });

// Adds to x in place, and measures the words.
class OldOp : public OpKernel {
 public:
  explicit OldOp(OpKernelConstruction* context) : OpKernel(context) {
    context->GetAttr("stepSize", &step_);
    OP_REQUIRES(context, context->device_type() == DeviceType(DEVICE_CPU),
                errors::Internal("the constructor was told of another device"));
  }

  void Compute(OpKernelContext* context) override {
    // clang-format off
    OP_REQUIRES(context, step_ > 0, Status(error::INVALID_ARGUMENT, "the step must be positive"))
    Tensor x = context->input(0);
    // clang-format on
    [[maybe_unused]] const Tensor& left_over = context->input(2);
    float* first = &x.flat<float>()(0);
    for (int i = 0; i < x.NumElements(); ++i) first[i] += step_;
    context->set_output(0, x);

    const auto words = context->input(1).flat<string>();
    Tensor* lengths = NULL;  // NOLINT(modernize-use-nullptr): old sources write this.
    context->allocate_output(1, TensorShape{words.size()}, &lengths);
    for (int i = 0; i < words.size(); ++i) lengths->vec<long long>()(i) = words(i).size();
  }

 private:
  float step_;
};
REGISTER_KERNEL_BUILDER(Name("Old").Device(DEVICE_CPU), OldOp);
