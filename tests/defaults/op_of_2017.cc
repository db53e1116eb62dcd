// Ops that lean on what TensorFlow's headers offered in 2017.

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/shape_inference.h"

#ifdef WITH_SPARSE
#include "tensorflow/core/util/sparse/sparse_tensor.h"
#endif

using namespace tensorflow;

class SevensOp : public OpKernel {
 public:
  explicit SevensOp(OpKernelConstruction* context) : OpKernel(context) {}
  void Compute(OpKernelContext* context) override {
    Tensor* y = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {context->input(0).scalar<int32>()()}, &y));
    y->flat<int32>().setConstant(7);
  }
};

REGISTER_OP("Sevens")
    .Input("count: int32")
    .Output("y: int32")
    .SetShapeFn([](shape_inference::InferenceContext* c) {
      c->set_output(0, c->Vector(c->input_tensor(0)->scalar<int32>()()));
      return Status::OK();
    });
REGISTER_KERNEL_BUILDER(Name("Sevens").Device(DEVICE_CPU), SevensOp);

REGISTER_OP("CarefulSevens")
    .Input("count: int32")
    .Output("y: int32")
    .SetShapeFn([](shape_inference::InferenceContext* c) {
      const Tensor* count = c->input_tensor(0);
      c->set_output(
          0, count == nullptr ? c->Vector(c->UnknownDim()) : c->Vector(count->scalar<int32>()()));
      return Status::OK();
    });
REGISTER_KERNEL_BUILDER(Name("CarefulSevens").Device(DEVICE_CPU), SevensOp);

#ifdef WITH_SPARSE
// Sums each row of a sparse matrix, and clips the sums to [0, 10].
class RowSumsOp : public OpKernel {
 public:
  explicit RowSumsOp(OpKernelConstruction* context) : OpKernel(context) {}
  void Compute(OpKernelContext* context) override {
    sparse::SparseTensor matrix(context->input(0), context->input(1), TensorShape({3, 4}));
    matrix.Reorder<float>({0, 1});
    OP_REQUIRES_OK(context, matrix.IndicesValid());
    Tensor* sums = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {3}, &sums));
    sums->flat<float>().setZero();
    for (const auto& row : matrix.group({0})) {
      float sum = 0;
      for (int i = 0; i < row.values<float>().size(); ++i) sum += row.values<float>()(i);
      sums->flat<float>()(row.group()[0]) = MAX(0.0f, MIN(sum, 10.0f));
    }
  }
};

REGISTER_OP("RowSums").Input("indices: int64").Input("values: float").Output("sums: float");
REGISTER_KERNEL_BUILDER(Name("RowSums").Device(DEVICE_CPU), RowSumsOp);
#endif
