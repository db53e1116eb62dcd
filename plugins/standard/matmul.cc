// MatMul: the product of two matrices.

#include "Eigen/Core"
#include "opforge/op.h"

namespace opforge::standard {
namespace {

REGISTER_OP("MatMul")
    .Input("a: T")
    .Input("b: T")
    .Output("product: T")
    .Attr("transpose_a: bool = false")
    .Attr("transpose_b: bool = false")
    .Attr("T: {float, double, int32, int64}")
    .SetShapeFn(shape_inference::MatMulShape)
    .Doc(R"doc(
Multiplies two matrices.

transpose_a: Whether `a` is transposed first.
transpose_b: Whether `b` is transposed first.
)doc");

template <typename T>
class MatMulOp : public OpKernel {
 public:
  explicit MatMulOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("transpose_a", &transpose_a_));
    OP_REQUIRES_OK(context, context->GetAttr("transpose_b", &transpose_b_));
  }

  void Compute(OpKernelContext* context) override {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const auto load = [&](int index, bool transpose) {
      const auto view = context->input(index).matrix<T>();
      const Eigen::Map<const Matrix> map(view.data(), view.dimension(0), view.dimension(1));
      return transpose ? Matrix(map.transpose()) : Matrix(map);
    };
    const Matrix a = load(0, transpose_a_), b = load(1, transpose_b_);
    OP_REQUIRES(
        context, a.cols() == b.rows(),
        errors::InvalidArgument("a has ", a.cols(), " columns, but b has ", b.rows(), " rows"));
    Tensor* product = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {a.rows(), b.cols()}, &product));
    Eigen::Map<Matrix>(product->flat<T>().data(), a.rows(), b.cols()).noalias() = a * b;
  }

 private:
  bool transpose_a_ = false;
  bool transpose_b_ = false;
};

REGISTER_KERNEL_BUILDER(Name("MatMul").Device(DEVICE_CPU).TypeConstraint<float>("T"),
                        MatMulOp<float>);
REGISTER_KERNEL_BUILDER(Name("MatMul").Device(DEVICE_CPU).TypeConstraint<double>("T"),
                        MatMulOp<double>);
REGISTER_KERNEL_BUILDER(Name("MatMul").Device(DEVICE_CPU).TypeConstraint<int32>("T"),
                        MatMulOp<int32>);
REGISTER_KERNEL_BUILDER(Name("MatMul").Device(DEVICE_CPU).TypeConstraint<int64>("T"),
                        MatMulOp<int64>);

}  // namespace
}  // namespace opforge::standard
